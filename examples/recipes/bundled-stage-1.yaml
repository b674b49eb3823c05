# The shipped weights' first stage; docs/model-card.md names the data. Give each folder boxes with
#   howfar label PHOTOS --detector detr --no-depth --out FOLDER
# and keep the depth sets' own depth beside them. COCO's val2017 must stay out.
recipe: bundled
out: runs/bundled-stage-1
workers: 12
data:
  - {path: data/nyu, weight: 3}
  - {path: data/nyu_video, weight: 1}
  - {path: data/kitti, weight: 1}
  - {path: data/scenes, weight: 4}
  - {path: data/scenes, weight: 4, mosaic: true}
  - {path: data/objects, weight: 1}
  - {path: data/objects, weight: 1, mosaic: true}
  - {path: data/tiles, weight: 1, mosaic: true}
