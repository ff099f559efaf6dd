"""Makes test/fixtures/heat-maps.json: attention maps and Grad-CAM from timm's models, in float64.

    python test/reference/heat_maps.py
"""

import timm
import torch
from cnns import MEMBERS, draw, seeded
from hybrid import Ensemble
from paired_vit import load_case
from synthetic import FIXTURES, write_json

CLASSES, IMAGES, SIZE = 3, 2, 96


def grad_cams(model, images, layers, by_place):
    """Maps by layer, class and image. `by_place` makes a layer's output [images, places, channels]."""
    outputs = []
    for layer in layers:
        layer.register_forward_hook(lambda _module, _inputs, output: outputs.append(output))
    logits = model.eval()(images)

    def grad_cam(output, class_logits):
        (gradient,) = torch.autograd.grad(class_logits.sum(), output, retain_graph=True)
        weights = by_place(gradient).mean(1, keepdim=True)
        return (weights * by_place(output)).sum(-1).relu().tolist()

    maps = [[grad_cam(output, column) for column in logits.T] for output in outputs]
    return {"probabilities": logits.softmax(-1).tolist(), "gradCams": maps}


def vit_case():
    model, (images, *_) = load_case(FIXTURES / "paired-vit", torch.float64)
    block = model.blocks[-1]
    block.attn.fused_attn = False
    attention = []
    block.attn.attn_drop.register_forward_hook(lambda _module, _inputs, output: attention.append(output))
    case = grad_cams(model, images, [block.norm1], lambda tokens: tokens[:, 1:])
    return {**case, "attention": attention[0][:, :, 0, 1:].mean(1).tolist()}


def cnn_case(model, layers, architecture):
    """On seeded weights and on images of seeded bytes, which the test makes again."""
    state = {key: seeded(key, value.shape) for key, value in model.state_dict().items() if value.dim() > 0}
    model.double().load_state_dict(state)
    images = draw("bytes", (IMAGES, SIZE, SIZE, 4), 128, 127).floor()[..., :3].permute(0, 3, 1, 2) / 255
    case = grad_cams(model, images, layers, lambda maps: maps.flatten(2).mT)
    return {"architecture": {**architecture, "imageSize": SIZE}, **case}


if __name__ == "__main__":
    resnet = timm.create_model("resnet18", num_classes=CLASSES)
    densenet = timm.create_model("densenet121", num_classes=CLASSES)
    convnext = timm.create_model("convnext_tiny", num_classes=CLASSES)
    hybrid = Ensemble(MEMBERS, CLASSES, True)
    members = [backbone.layer4 for backbone in hybrid.backbones.values()]
    cases = {
        "vit": vit_case(),
        "resnet18": cnn_case(resnet, [resnet.layer4], {"family": "cnn", "name": "resnet18"}),
        "densenet121": cnn_case(densenet, [densenet.features], {"family": "cnn", "name": "densenet121"}),
        "hybrid": cnn_case(hybrid, members, {"family": "ensemble", "name": "hybrid", "backbones": MEMBERS}),
        "convnext_tiny": cnn_case(convnext, [convnext.stages], {"family": "cnn", "name": "convnext_tiny"}),
    }
    write_json(FIXTURES / "heat-maps.json", cases)
