# The depth head alone, on whole frames: after crops it reads them a few percent too far.
recipe: bundled
out: runs/bundled-stage-4
start: runs/tightened.safetensors
encoder_rate: 0
boxes: false
steps: 600
batch: 8
rate: 1.5e-4
size_weight: 2
validation: 0.01
validate_every: 600
augment: {flip: true, zoom: [0.55, 1.4], colour: 0.15, tint: 0.05, sharpen: 0.6, cover: true}
shapes: [[308, 224], [308, 224], [308, 224], [308, 224], [308, 224], [308, 224], [308, 224],
         [350, 196], [168, 126], [168, 126], [476, 140]]
data:
  # As NYU ships them, with the white border that data/nyu has cut off.
  - {path: data/nyu_whole, weight: 34, shapes: &usual [[308, 224], [350, 196], [168, 126]]}
  - {path: data/nyu, weight: 8, shapes: *usual}
  - {path: data/sunrgbd, weight: 10, shapes: *usual}
  - {path: data/others, weight: 6, shapes: *usual}
  - {path: data/rooms, weight: 20, shapes: *usual}
  - {path: data/outdoors, weight: 6, shapes: *usual}
  - {path: data/things, weight: 12, shapes: *usual}
  - {path: data/kitti, weight: 2, depth_unit: 1/256}
  - {path: data/kitti_stereo, weight: 2, depth_unit: 1/256}
