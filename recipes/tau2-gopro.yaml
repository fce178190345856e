description: A FLIR Tau 2 and a GoPro on analogue grabbers, the rig of Blondel et al. 2016
extends: dual
sensors:
  thermal: {use: tau2, video: /dev/video0}
  visible: {use: gopro, video: /dev/video1, deinterlace: true}
