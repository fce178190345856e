description: The default detector on a simulated street, as `pitviper demo` runs it
extends: thermal
sensors:
  thermal: {use: simulated, length: 90}
