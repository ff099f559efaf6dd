"""Writes test/fixtures/vits.json: what tiny ViTs of timm's with registers or average pooling compute, in float64.

    python test/reference/vits.py

Each case has the config.json that timm would save, the logits and gradients of cnns.py, and heat maps at another
image size than the positions were made for.
"""

import json

import timm
from cnns import CLASSES, draw, results_of
from heat_maps import IMAGES, grad_cams
from synthetic import FIXTURES

SIZE, OTHER_SIZE = 16, 12
TINY = {"img_size": SIZE, "patch_size": 4, "embed_dim": 16, "depth": 2, "num_heads": 2, "mlp_ratio": 2}
CASES = {
    "registers": ("vit_small_patch14_reg4_dinov2", {}),
    "registers with positions": ("vit_tiny_patch16_224", {"reg_tokens": 3}),
    "average pooling": ("vit_tiny_patch16_224", {"global_pool": "avg"}),
    "registers and no class token": ("vit_wee_patch16_reg1_gap_256", {}),
    "patches alone": ("vit_tiny_patch16_224", {"global_pool": "avg", "class_token": False, "fc_norm": False}),
}


def heat_maps_of(model):
    model.set_input_size((OTHER_SIZE, OTHER_SIZE))
    images = draw("bytes", (IMAGES, OTHER_SIZE, OTHER_SIZE, 4), 128, 127).floor()[..., :3].permute(0, 3, 1, 2) / 255
    prefix, block, attention = model.num_prefix_tokens, model.blocks[-1], []
    block.attn.fused_attn = False
    block.attn.attn_drop.register_forward_hook(lambda _module, _inputs, output: attention.append(output))
    if model.global_pool == "avg":
        return grad_cams(model, images, [model.norm], lambda tokens: tokens[:, prefix:])
    maps = grad_cams(model, images, [block.norm1], lambda tokens: tokens[:, prefix:])
    return {**maps, "attention": attention[0][:, :, 0, prefix:].mean(1).tolist()}


def compute(name, arguments):
    arguments = {**TINY, **arguments}
    model = timm.create_model(name, num_classes=CLASSES, **arguments)
    config = {"architecture": name, "global_pool": model.global_pool, "model_args": arguments, "pretrained_cfg": {}}
    return {"config": config, **results_of(model, SIZE), "heatMaps": {"imageSize": OTHER_SIZE, **heat_maps_of(model)}}


if __name__ == "__main__":
    cases = {title: compute(*case) for title, case in CASES.items()}
    rounded = json.loads(json.dumps(cases), parse_float=lambda text: float(f"{float(text):.7g}"))
    (FIXTURES / "vits.json").write_text(json.dumps(rounded, separators=(",", ":")) + "\n")
