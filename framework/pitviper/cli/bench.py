from typing import Annotated

import typer

from pitviper.cli import options


def command(
    source: Annotated[str | None, typer.Argument(help="A thermal image, folder or video.")] = None,
    visible: options.Visible = None,
    recipe: options.Recipe = None,
    model: options.Model = None,
    frames: Annotated[int, typer.Option(min=1, help="Time at most this many frames.")] = 200,
    as_json: options.Json = False,
    min_score: options.MinScore = None,
    min_height: options.MinHeight = None,
    overrides: options.Set = None,
    plugins: options.Plugins = None,
    threads: options.Threads = None,
) -> None:
    """Time a detector, without decoding or start-up."""
    import json
    from itertools import islice

    from pitviper.streams.bench import time_session
    from pitviper.streams.loop import raising
    from pitviper.streams.recordings import pairing_of, read, session_on
    from pitviper.utils.progress import progress

    named = options.sensors(source, visible, plugins)
    detector = options.choose(recipe, model, list(named), overrides, plugins, min_height).load()
    session = session_on(detector, sensors := named or detector.recipe.sensors)
    entries = progress(islice(raising(read(sensors, pairing_of(detector))), frames), "Timing")
    timing = time_session(session, (e.frames for e in entries), min_score, at_least=min(frames, 10))
    if as_json:
        print(json.dumps({"recipe": detector.recipe.name, **timing._asdict()}))
        return
    print(f"{timing.ms_per_frame:.2f} ms a frame (median of {timing.frames})")
    for stage, share in timing.stages.items():
        print(f"  {stage:<12}{share:5.0%}")
