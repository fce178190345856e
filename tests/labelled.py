"""Writers of small labelled data sets, in each format. Boxes are zero-based corners."""

import json

import cv2
import numpy as np

from pitviper.testing import scene

WIDTH, HEIGHT = 200, 100
PERSON, OTHER = (20, 10, 50, 90), (100, 20, 125, 80)


def image(path, size=(WIDTH, HEIGHT)):
    return write(path, cv2.imencode(".png", np.zeros(size[::-1], np.uint8))[1].tobytes())


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def yolo(boxes, kind=0, size=(WIDTH, HEIGHT)):
    w, h = size
    return "".join(
        f"{kind} {(a + c) / 2 / w:.6f} {(b + d) / 2 / h:.6f} {(c - a) / w:.6f} {(d - b) / h:.6f}\n"
        for a, b, c, d in boxes
    )


def voc(boxes, kind="person", extra=""):
    objects = "".join(
        f"<object><name>{kind}</name>{extra}<bndbox><xmin>{a + 1}</xmin><ymin>{b + 1}</ymin>"
        f"<xmax>{c}</xmax><ymax>{d}</ymax></bndbox></object>\n"
        for a, b, c, d in boxes
    )
    size = f"<size><width>{WIDTH}</width><height>{HEIGHT}</height></size>"
    return f'<?xml version="1.0" encoding="utf-8"?>\n<annotation>\n{size}{objects}</annotation>\n'


def bbgt(boxes, kind="person", occlusion=0):
    return "% bbGt version=3\n" + "".join(
        f"{kind} {a} {b} {c - a} {d - b} {occlusion} 0 0 0 0 0 0\n" for a, b, c, d in boxes
    )


def osu(frames):
    lines = [
        f"{name} {len(boxes)} " + " ".join(f"({a + 1} {b + 1} {c} {d})" for a, b, c, d in boxes)
        for name, boxes in frames.items()
    ]
    return "\n".join(["% File Format:", str(len(frames)), *lines, ""])


def coco(frames, ids=None, person=1, categories=None):
    ids = ids or range(len(frames))
    return json.dumps(
        {
            "images": [
                {"id": number, "file_name": name, "width": WIDTH, "height": HEIGHT}
                for number, name in zip(ids, frames, strict=True)
            ],
            "annotations": [
                {"image_id": number, "category_id": person, "bbox": [a, b, c - a, d - b]}
                for number, boxes in zip(ids, frames.values(), strict=True)
                for a, b, c, d in boxes
            ],
            "categories": categories or [{"id": person, "name": "person"}],
        },
        indent=1,
    )


FORMATS = ("yolo", "voc", "bbgt", "osu", "coco")


def dataset(root, form, frames):
    """Write `{stem: boxes}` in a format, and give the label files."""
    for stem in frames:
        image(root / ("" if form == "osu" else "images") / f"{stem}.png")
    named = {f"{stem}.png": boxes for stem, boxes in frames.items()}
    if form == "osu":
        return [write(root / "groundTruth.txt", osu(named))]
    if form == "coco":
        return [write(root / "annotations.json", coco(named))]
    text, suffix = {"yolo": (yolo, "txt"), "voc": (voc, "xml"), "bbgt": (bbgt, "txt")}[form]
    return [write(root / "labels" / f"{s}.{suffix}", text(boxes)) for s, boxes in frames.items()]


def people(samples):
    return {sample.name: [tuple(box) for box in sample.people.tolist()] for sample in samples}


def scene_set(root, moments, bands=("thermal",)):
    """The small scene as a YOLO set, with a bright thing that is nobody in every other frame."""
    for moment in moments:
        for band in bands:
            picture = scene.image(band, moment)
            if moment % 2:
                picture[73:82, 90:130] = 220
            write(root / band / f"{moment}.png", cv2.imencode(".png", picture)[1].tobytes())
        text = yolo(scene.people(moment), size=(scene.WIDTH, scene.HEIGHT))
        write(root / "labels" / f"{moment}.txt", text)
    return root
