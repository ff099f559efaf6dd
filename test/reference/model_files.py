"""Makes test/fixtures/models: tiny random models as timm and Transformers save them, with what they compute.

    python test/reference/model_files.py

Each model's folder also holds:
  image.png           a synthetic image
  expected.json       [{imageSize, features, probabilities?}], first at the model's own size, then at another
  inputs.safetensors  the image as the network received it, [3, size, size], named by size
"""

import timm
import torch
import transformers
from pretrained import run
from safetensors.torch import save_file
from synthetic import FIXTURES, randomize, synthetic_image, write_json

MODELS = FIXTURES / "models"
LABELS = ["normal", "benign", "malignant"]
TINY = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "patch_size": 4}


def save_transformers_vit(folder):
    """An f32 classifier that squashes its images. Its embeddings are faint, so that its epsilon matters."""
    config = transformers.ViTConfig(**TINY, intermediate_size=23, image_size=16, id2label=dict(enumerate(LABELS)))
    model = randomize(transformers.ViTForImageClassification(config))
    for parameter in model.vit.embeddings.parameters():
        parameter.data *= 0.003
    model.save_pretrained(folder)
    transformers.ViTImageProcessorPil(size={"height": 16, "width": 16}).save_pretrained(folder)


def save_transformers_dinov2(folder, kind="Dinov2", **options):
    """A bf16 backbone whose stored grid (7) is not the one it runs at (5), and whose crop has odd margins."""
    config = getattr(transformers, f"{kind}Config")(**TINY, mlp_ratio=2, image_size=28, **options)
    randomize(getattr(transformers, f"{kind}Model")(config)).bfloat16().save_pretrained(folder)
    transformers.BitImageProcessorPil(
        size={"shortest_edge": 23},
        crop_size={"height": 20, "width": 20},
        image_mean=timm.data.IMAGENET_DEFAULT_MEAN,
        image_std=timm.data.IMAGENET_DEFAULT_STD,
    ).save_pretrained(folder)


def save_transformers_registers(folder):
    save_transformers_dinov2(folder, "Dinov2WithRegisters", num_register_tokens=3)


def save_timm_layer_scale(folder):
    """An f16 classifier with LayerScale."""
    arguments = {"img_size": 24, "patch_size": 4, "embed_dim": 16, "depth": 2, "num_heads": 2, "mlp_ratio": 2.5}
    model = timm.create_model("vit_small_patch14_dinov2", num_classes=len(LABELS), **arguments)
    model.pretrained_cfg.update(crop_pct=0.88, input_size=(3, 24, 24))
    timm.models._hub.save_for_hf(
        randomize(model).half(), folder, {"label_names": LABELS}, arguments, safe_serialization=True
    )


def write_model(name, save, other_size):
    folder = MODELS / name
    folder.mkdir(parents=True, exist_ok=True)
    save(folder)
    image = synthetic_image(53, 37)
    image.save(folder / "image.png")
    expected, inputs = [], {}
    for size in (None, other_size):
        pixels, results = run(str(folder), [image], size)
        expected.append({"imageSize": pixels.shape[-1], **{key: rows[0] for key, rows in results.items()}})
        inputs[str(pixels.shape[-1])] = pixels[0].float().contiguous()
    write_json(folder / "expected.json", expected)
    save_file(inputs, folder / "inputs.safetensors")


def write_architectures():
    """Every name of the plain form that timm builds as a plain ViT, and some with registers."""
    plain = timm.list_models(["vit_*_patch*_[23][28]4", "deit_*_patch*", "vit_*_dinov2"])
    averaged = [f"vit_{size}_patch16_reg?_gap_256" for size in ("wee", "little", "medium", "base")]
    described = {}
    dinov3 = [f"vit_{size}_patch16_dinov3*" for size in ("small", "small_plus", "base", "large")]
    chosen = timm.list_models(["vit_*_reg4_dinov2", *averaged, *dinov3])
    for name in [name for name in plain if name.count("_") == 3] + chosen:
        rotary = "dinov3" in name
        with torch.device("meta"):
            # lumengrad gives every DINOv3 its biases, as zeros where it has none.
            model = timm.create_model(name, qkv_bias=True)
        block = model.blocks[0]
        variations = {
            "registers": model.num_prefix_tokens - (model.cls_token is not None),
            "noClassToken": model.cls_token is None,
            "patchPositionsOnly": model.no_embed_class,
            "averagePooling": model.global_pool == "avg",
            "normAfterPooling": hasattr(model.fc_norm, "weight"),
            "swiglu": type(block.mlp) is not timm.layers.Mlp,
            "ropeBase": rotary and model.rope.temperature,
        }
        described[name] = {
            "imageSize": model.patch_embed.img_size[0],
            "patchSize": model.patch_embed.patch_size[0],
            "width": model.embed_dim,
            "depth": len(model.blocks),
            "heads": block.attn.num_heads,
            "mlpWidth": block.mlp.fc2.in_features,
            "normEpsilon": block.norm1.eps,
            "layerScale": rotary or hasattr(block.ls1, "gamma"),
            **{key: value for key, value in variations.items() if value},
            "backboneParameters": sum(p.numel() for n, p in model.named_parameters() if "head" not in n),
        }
    write_json(MODELS / "architectures.json", described)


def write_resampled_positions():
    """`grid.N` is a position embedding on an N × N grid; `timm.N.M` and `transformers.N.M` resample it."""
    tensors = {}
    for old, new in [(1, 3), (4, 1), (4, 4), (4, 9), (7, 5), (14, 7), (37, 16)]:
        embedding = tensors.setdefault(f"grid.{old}", torch.randn(1, 1 + old * old, 1))
        tensors[f"timm.{old}.{new}"] = timm.layers.resample_abs_pos_embed(embedding, [new, new]).clone()
        config = transformers.ViTConfig(hidden_size=1, num_attention_heads=1, patch_size=1, image_size=old)
        layer = transformers.models.vit.modeling_vit.ViTEmbeddings(config)
        layer.position_embeddings.data = embedding.clone()
        tokens = torch.empty(1, 1 + new * new, 1)
        tensors[f"transformers.{old}.{new}"] = layer.interpolate_pos_encoding(tokens, new, new).data
    save_file(tensors, MODELS / "positions.safetensors")


def write_element_types():
    """The same awkward values in each element type, and what PyTorch makes of them as f32."""
    values = torch.tensor([0, -0.0, 1, -1 / 3, 65504, 6.1e-5, 3e-6, -6e-8, 1e30, torch.inf, -torch.inf, torch.nan])
    tensors = {}
    for name in ("float64", "float16", "bfloat16"):
        tensors[name] = values.to(getattr(torch, name)).reshape(3, 4)
        tensors[f"{name}.expected"] = tensors[name].float()
    save_file(tensors, MODELS / "element-types.safetensors", {"made by": "PyTorch"})


if __name__ == "__main__":
    torch.manual_seed(0)
    write_model("transformers-vit", save_transformers_vit, other_size=28)
    write_model("transformers-dinov2", save_transformers_dinov2, other_size=32)
    write_model("timm-layer-scale", save_timm_layer_scale, other_size=16)
    write_architectures()
    write_resampled_positions()
    write_element_types()
    write_model("transformers-dinov2-registers", save_transformers_registers, other_size=32)
