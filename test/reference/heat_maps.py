"""Makes test/fixtures/heat-maps.json: attention maps and Grad-CAM by hooks on timm's models, in float64.

    python test/reference/heat_maps.py
"""

import torch
from paired_vit import load_case
from synthetic import FIXTURES, write_json


def grad_cams(model, images, layer, by_place):
    """For each class, each image's map. `by_place` makes the layer's output [images, places, channels]."""
    outputs = []
    hook = layer.register_forward_hook(lambda _module, _inputs, output: outputs.append(output))
    logits = model(images)
    hook.remove()

    def grad_cam(class_logits):
        (gradient,) = torch.autograd.grad(class_logits.sum(), outputs, retain_graph=True)
        weights = by_place(gradient).mean(1, keepdim=True)
        return (weights * by_place(outputs[0])).sum(-1).relu().tolist()

    return {"probabilities": logits.softmax(-1).tolist(), "gradCam": [grad_cam(column) for column in logits.T]}


def vit_case():
    model, (images, *_) = load_case(FIXTURES / "paired-vit", torch.float64)
    block = model.eval().blocks[-1]
    block.attn.fused_attn = False
    attention = []
    block.attn.attn_drop.register_forward_hook(lambda _module, _inputs, output: attention.append(output))
    case = grad_cams(model, images, block.norm1, lambda tokens: tokens[:, 1:])
    return {**case, "attention": attention[0][:, :, 0, 1:].mean(1).tolist()}


if __name__ == "__main__":
    write_json(FIXTURES / "heat-maps.json", {"vit": vit_case()})
