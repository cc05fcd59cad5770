"""Replaces the planes in a file by their field, from training's own network in float64."""

import ast
import sys

import numpy as np
import torch
from torch.nn.functional import interpolate, pad

from voxmill import _native
from voxmill.train._network import features, load, outputs_by_pixel

file, zoom, are_slabs = sys.argv[1], *map(ast.literal_eval, sys.argv[2:])
planes = interpolate(torch.tensor(np.load(file)).double(), scale_factor=zoom, mode="bilinear")
height, width = planes.shape[2:]
padding = (0, -width % 16, 0, -height % 16)
planes, inside = pad(planes, padding), pad(torch.ones_like(planes[:, :1]), padding)
inputs = features(planes[:, :1], planes[:, 1:], torch.tensor(are_slabs), inside)
network = load(_native.built_in_model()).double()
logit, arrows, size, sure = outputs_by_pixel(network(inputs).detach())
steps = [arrows[:, axis] * 3.5 * 16 * 2**size / zoom[axis] for axis in (0, 1)]
parts = torch.stack([16 * logit, *steps, 120 * sure.sigmoid()]).clamp(-120, 120)
np.save(file, parts[..., zoom[0] // 2 : height : zoom[0], zoom[1] // 2 : width : zoom[1]])
