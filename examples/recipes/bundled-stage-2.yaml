# The shipped weights' second stage. docs/model-card.md names the data, and
# examples/bundled/label.py gives it boxes and the teacher's depth.
recipe: bundled
out: runs/bundled-stage-2
start: bundled-0.1
frozen_blocks: 4
steps: 3400
batch: 8
rate: 2.5e-4
encoder_rate: 2.5e-5
size_weight: 2
validation: 0.01
validate_every: 3400
augment:
  {flip: true, zoom: [0.85, 1.6], roll: 5, colour: 0.25, hue: 0.02, gamma: [0.7, 1.4], tint: 0.1,
   blur: 0.7, sharpen: 1.0, noise: 0.015, cover: true}
# Each step draws one. The first is the default's input, and the smallest are `fast`'s.
shapes: [[308, 224], [308, 224], [308, 224], [308, 224], [308, 224], [308, 224], [308, 224],
         [308, 224], [308, 224], [308, 224], [350, 196], [350, 196], [224, 308], [168, 126],
         [168, 126], [168, 126], [168, 126], [476, 140], [476, 140], [266, 84]]
data:
  - {path: data/nyu, weight: 24, shapes: &usual [[308, 224], [350, 196], [224, 308], [168, 126]]}
  - {path: data/nyu_video, weight: 2, shapes: *usual}
  - {path: data/sunrgbd, weight: 8, shapes: *usual}
  - {path: data/others, weight: 5, shapes: *usual}
  - {path: data/rooms, weight: 23, shapes: *usual}
  - {path: data/outdoors, weight: 6, shapes: *usual}
  - {path: data/things, weight: 16, shapes: *usual}
  - {path: data/things, weight: 3, shapes: *usual, mosaic: true}
  - {path: data/coco, weight: 4, shapes: *usual}
  - {path: data/coco, weight: 3, shapes: *usual, mosaic: true}
  - {path: data/rigs, weight: 1, shapes: *usual, depth_unit: 1/256}
  - {path: data/kitti, weight: 2, depth_unit: 1/256}
  - {path: data/kitti_stereo, weight: 2, depth_unit: 1/256}
