"""Writes test/fixtures/checkpoints: files in the layouts that the field publishes, and what PyTorch makes of them.

    python test/reference/checkpoints.py

Every weight is seeded, and the ViTs are tiny. The layouts of DINO, DINOv2, MAE and open_clip are rebuilt around timm's
and Transformers' networks, since their own packages are not used. A CNN cannot be tiny, so only its names and shapes
are stored, with its logits: checkpoint-cnns.js draws the same weights again.
"""

import argparse
import copy
import gzip
import io
import json
import os
import pickle
import re
import tempfile
import warnings
import zipfile
from pathlib import Path

import numpy as np
import timm
import torch
import torchvision
import transformers
from cnns import draw, seeded
from safetensors.torch import save
from synthetic import FIXTURES

FOLDER = FIXTURES / "checkpoints"
SIZE, PATCH, WIDTH, DEPTH, HEADS, CLASSES = 16, 4, 8, 2, 2, 3
TINY = dict(img_size=SIZE, patch_size=PATCH, embed_dim=WIDTH, depth=DEPTH, num_heads=HEADS, mlp_ratio=2)
TINY_CONFIG = dict(
    image_size=SIZE, patch_size=PATCH, hidden_size=WIDTH, num_hidden_layers=DEPTH, num_attention_heads=HEADS
)
OLDER = dict(_use_new_zipfile_serialization=False)
expected = {}


def write(name, content, **options):
    """Gzipped, since most of so small a file is names and padding."""
    if name.endswith(".safetensors"):
        data = save({key: value.contiguous() for key, value in content.items()})
    else:
        torch.save(content, buffer := io.BytesIO(), **options)
        data = buffer.getvalue()
    write_bytes(name, data)


def write_bytes(name, data):
    (FOLDER / f"{name}.gz").write_bytes(gzip.compress(data, mtime=0))


def images_of(size):
    return draw("images", (2, size, size, 3)).permute(0, 3, 1, 2)


def reseeded(model, purpose=""):
    """The values are exact in BF16 and in F16, so any of the types stores the same network."""
    state = {key: seeded(purpose + key, value.shape) for key, value in model.state_dict().items()}
    model.load_state_dict({key: (value * 64).round() / 64 for key, value in state.items()})
    return model.eval()


def vit(purpose="", name="vit_tiny_patch16_224", **arguments):
    return reseeded(timm.create_model(name, **{**TINY, "num_classes": 0, **arguments}), purpose)


@torch.no_grad()
def expect(name, model, output=lambda result: result, size=SIZE):
    """The logits of a model with a head, and the features of one without."""
    expected[name] = output(copy.deepcopy(model).double()(images_of(size))).flatten().tolist()


def under(prefix, state):
    return {prefix + key: value for key, value in state.items()}


def linear(name, inputs, outputs):
    return {f"{name}.weight": torch.ones(outputs, inputs), f"{name}.bias": torch.ones(outputs)}


def as_meta(model, chunks=False):
    """Transformers' DINOv2 under the names of Meta's code. To train, that puts each block in a chunk."""
    state, result = model.state_dict(), {}
    for key, value in state.items():
        if re.search(r"[kv]_proj", key):
            continue
        if "q_proj" in key:
            value = torch.cat([state[key.replace("q_proj", f"{part}_proj")] for part in "qkv"])
        for old, new in [
            (r"embeddings.patch_embeddings.projection", "patch_embed.proj"),
            (r"embeddings.position_embeddings", "pos_embed"),
            (r"embeddings\.", ""),
            (r"encoder.layer.(\d+)", r"blocks.\1.\1" if chunks else r"blocks.\1"),
            (r"attention.q_proj", "attn.qkv"),
            (r"attention.o_proj", "attn.proj"),
            (r"layer_scale(\d).lambda1", r"ls\1.gamma"),
            (r"layernorm", "norm"),
        ]:
            key = re.sub(old, new, key)
        result[key] = value
    return result


def class_token(result):
    return result.last_hidden_state[:, 0]


def training_state(model):
    optimizer = torch.optim.AdamW(list(model.parameters())[:3])
    model(images_of(SIZE).float()).sum().backward()
    optimizer.param_groups[0]["lr"] = 0
    optimizer.step()
    arguments = argparse.Namespace(arch="vit_small", lr=np.float64(5e-4), device=torch.device("cpu"))
    return {"optimizer": optimizer.state_dict(), "epoch": 100, "args": arguments}


def families():
    teacher, student = vit("teacher"), vit("student")
    head = linear("head.mlp.0", WIDTH, 4)
    dino = {
        "student": under("module.", {**under("backbone.", student.state_dict()), **head}),
        "teacher": {**under("backbone.", teacher.state_dict()), **head},
        "dino_loss": {"center": torch.zeros(1, 4)},
    }
    write("dino.pth", {**dino, **training_state(student)})
    expect("dino.pth", teacher)
    expect("dino.pth#from=student", student)

    dinov2 = reseeded(transformers.Dinov2Model(transformers.Dinov2Config(**TINY_CONFIG, mlp_ratio=2)))
    write("dinobloom.pth", {"teacher": {**under("backbone.", as_meta(dinov2, True)), **linear("dino_head.mlp.0", WIDTH, 4)}})
    expect("dinobloom.pth", dinov2, class_token)
    expect("dinobloom.pth#size=24", dinov2, class_token, 24)
    write("transformers-dinov2.pt", dinov2.state_dict())
    expect("transformers-dinov2.pt", dinov2, class_token)

    config = transformers.Dinov2WithRegistersConfig(**TINY_CONFIG, mlp_ratio=2)
    registers = reseeded(transformers.Dinov2WithRegistersModel(config))
    write("dinov2-registers.pth", {"teacher": under("backbone.", as_meta(registers))})
    expect("dinov2-registers.pth", registers, class_token)
    expect("dinov2-registers.pth#size=12", registers, class_token, 12)

    uni = vit(init_values=1)
    write("uni.bin", uni.state_dict())
    expect("uni.bin", uni)

    decoder = {"mask_token": torch.ones(1, 1, 4), "decoder_pos_embed": torch.ones(1, 17, 4)}
    decoder |= linear("decoder_embed", WIDTH, 4) | linear("decoder_blocks.0.attn.qkv", 4, 12)
    write("mae.pth", {"model": {**vit().state_dict(), **decoder}, **training_state(vit())}, **OLDER)
    expect("mae.pth", vit())
    expect("mae.pth#pool=avg", vit(global_pool="avg", fc_norm=False))
    tuned = vit(global_pool="avg", num_classes=CLASSES)
    write("mae-tuned.pth", {"model": {key: value.half() for key, value in tuned.state_dict().items()}})
    expect("mae-tuned.pth", tuned)

    clip = {"logit_scale": torch.tensor(2.6), **under("visual.trunk.", vit().state_dict())}
    clip |= {"visual.head.proj.weight": torch.ones(4, WIDTH), **linear("text.transformer.pooler.dense", 4, 4)}
    write("open_clip.bin", {**clip, "text.transformer.embeddings.position_ids": torch.arange(9).expand(1, -1)})
    expect("open_clip.bin", vit())

    with_registers = vit(name="vit_small_patch14_reg4_dinov2")
    write("timm.safetensors", {key: value.bfloat16() for key, value in with_registers.state_dict().items()})
    expect("timm.safetensors", with_registers)

    config = transformers.ViTConfig(**TINY_CONFIG, intermediate_size=16, num_labels=CLASSES)
    classifier = reseeded(transformers.ViTForImageClassification(config))
    write("lightning.ckpt", {"state_dict": under("model.", classifier.state_dict()), "epoch": 3}, pickle_protocol=4)
    expect("lightning.ckpt", classifier, lambda result: result.logits)

    whole = reseeded(torchvision.models.VisionTransformer(SIZE, PATCH, DEPTH, HEADS, WIDTH, 16, num_classes=CLASSES))
    write("whole-module.pt", whole)
    expect("whole-module.pt", whole)


def dinov3_as_meta(model):
    """Meta stores a bias for the keys, which a mask hides, and the periods of the angles."""
    state, result = model.state_dict(), {"rope_embed.periods": torch.ones(WIDTH // HEADS // 4)}
    for key, value in state.items():
        if re.search(r"[kv]_proj", key):
            continue
        if "q_proj" in key:
            value = torch.cat([state.get(key.replace("q_proj", f"{part}_proj"), torch.ones(WIDTH)) for part in "qkv"])
        for old, new in [
            (r"embeddings.patch_embeddings", "patch_embed.proj"),
            (r"embeddings.register_tokens", "storage_tokens"),
            (r"embeddings\.", ""),
            (r"model.layer\.", "blocks."),
            (r"attention.q_proj", "attn.qkv"),
            (r"attention.o_proj", "attn.proj"),
            (r"layer_scale(\d).lambda1", r"ls\1.gamma"),
            (r"gate_proj", "w1"),
            (r"up_proj", "w2"),
            (r"down_proj", "w3"),
        ]:
            key = re.sub(old, new, key)
        result[key] = value
        if key.endswith("qkv.bias"):
            result[f"{key}_mask"] = torch.tensor([1.0, 0.0, 1.0]).repeat_interleave(WIDTH)
    return result


def write_folder(name, model, files):
    """A folder as its library saves one, with `files` added to its JSON."""
    with tempfile.TemporaryDirectory() as folder:
        if hasattr(model, "save_pretrained"):
            model.save_pretrained(folder)
        else:
            (Path(folder) / "model.safetensors").write_bytes(save(model.state_dict()))
        for file, content in files.items():
            path = Path(folder) / file
            path.write_text(json.dumps((json.loads(path.read_text()) if path.exists() else {}) | content))
        for path in Path(folder).iterdir():
            write_bytes(f"{name}.{path.name}", path.read_bytes())


def gated_and_rotary():
    packed = dict(mlp_layer=timm.layers.SwiGLUPacked, act_layer=torch.nn.SiLU)
    unicas = vit(init_values=1, mlp_ratio=5.34375, **packed)
    write("unicas.pth", unicas.state_dict())
    expect("unicas.pth", unicas)

    fed = {"pretrained_cfg": {"input_size": [3, SIZE, SIZE]}}
    name, arguments = "vit_base_patch14_reg4_dinov2", {**TINY, "mlp_ratio": 5.33334}
    h0 = vit(name=name, **arguments, **packed)
    write_folder("h0-mini", h0, {"config.json": {"architecture": name, "model_args": {**arguments, "global_pool": ""}, **fed}})
    expect("h0-mini/", h0)

    processor = {"preprocessor_config.json": {"size": {"height": SIZE, "width": SIZE}, "do_center_crop": False}}
    config = transformers.Dinov2WithRegistersConfig(**TINY_CONFIG, use_swiglu_ffn=True)
    hibou = reseeded(transformers.Dinov2WithRegistersModel(config))
    write_folder("hibou", hibou, {"config.json": {"model_type": "dinov2"}, **processor})
    write("hibou.pt", hibou.state_dict())
    for reference in ["hibou/", "hibou.pt"]:
        expect(reference, hibou, class_token)

    for label, gate in {"dinov3": {}, "dinov3-plus": dict(use_gated_mlp=True, hidden_act="silu")}.items():
        config = transformers.DINOv3ViTConfig(**TINY_CONFIG, intermediate_size=16, num_register_tokens=4, **gate)
        model = reseeded(transformers.DINOv3ViTModel(config))
        write_folder(label, model, processor)
        write(f"{label}.pt", model.state_dict())
        expect(f"{label}/", model, class_token)
        expect(f"{label}.pt#size=16", model, class_token)
    write("dinov3-meta.pth", dinov3_as_meta(model))
    expect("dinov3-meta.pth#size=24", model, class_token, 24)

    name = "vit_small_plus_patch16_dinov3_qkvb"
    model = vit(name=name, num_heads=1)
    write_folder("timm-dinov3", model, {"config.json": {"architecture": name, "model_args": {**TINY, "num_heads": 1}, **fed}})
    expect("timm-dinov3/", model)
    model = vit(name="vit_small_patch16_dinov3")
    write("timm-dinov3.safetensors", model.state_dict())
    expect("timm-dinov3.safetensors#size=16", model)


def refused():
    """Only their names and shapes matter."""
    one = lambda name, **more: timm.create_model(name, **{**TINY, "depth": 1, **more}).state_dict()
    layouts = {
        "RoPE with positions": one("vit_small_patch16_rope_ape_224"),
        "RoPE with no class token": one("vit_base_patch16_rope_reg1_gap_256"),
        "EVA-02": one("eva02_tiny_patch14_224"),
        "BEiT": one("beit_base_patch16_224"),
        "CLIP": one("vit_base_patch16_clip_224"),
        "SigLIP": one("vit_base_patch16_siglip_224"),
        "distilled DeiT": one("deit_tiny_distilled_patch16_224"),
        "qk_norm": one("vit_tiny_patch16_224", qk_norm=True),
        "no QKV bias": one("vit_tiny_patch16_224", qkv_bias=False),
    }
    with torch.device("meta"):
        for name in ["resnet34", "resnet101", "resnet50d", "seresnet50", "resnext50_32x4d", "convnext_small"]:
            layouts[name] = timm.create_model(name).state_dict()
        for name in ["efficientnet_b1", "densenet169", "vgg19", "swin_tiny_patch4_window7_224"]:
            layouts[name] = timm.create_model(name).state_dict()
    return {name: shapes_of(state) for name, state in layouts.items()}


def shapes_of(state):
    return {key: list(value.shape) for key, value in state.items()}


def cnns():
    """Each tensor has a seed of its own, so a name that is mapped to the wrong place changes the logits."""
    models = torchvision.models
    config = transformers.ResNetConfig(depths=[2] * 4, hidden_sizes=[64, 128, 256, 512], layer_type="basic", num_labels=CLASSES)
    same = lambda key: key
    dotted = lambda key: re.sub(r"(denselayer\d+\.(norm|conv))(\d)", r"\1.\3", key)
    headless = torch.nn.Sequential(*list(models.resnet18().children())[:-1])
    cases = {
        "torchvision's ResNet-50": (models.resnet50(num_classes=CLASSES), same, 32),
        "a ResNet-18 as a Sequential": (headless, same, 32),
        "Transformers' ResNet-18": (transformers.ResNetForImageClassification(config), same, 32),
        "torchvision's DenseNet-121": (models.densenet121(num_classes=CLASSES), dotted, 32),
        "torchvision's EfficientNet-B0": (models.efficientnet_b0(num_classes=CLASSES), same, 32),
        "torchvision's ConvNeXt-T": (models.convnext_tiny(num_classes=CLASSES), same, 32),
        "Meta's ConvNeXt-T": (timm.create_model("convnext_tiny", num_classes=CLASSES), meta_convnext, 32),
        "torchvision's InceptionV3": (models.inception_v3(num_classes=CLASSES, init_weights=False), same, 75),
        "torchvision's VGG-16": (models.vgg16(num_classes=CLASSES), same, 32),
        "timm's Xception": (timm.create_model("legacy_xception", num_classes=CLASSES), same, 71),
    }
    results = {}
    for name, (model, rename, size) in cases.items():
        state = model.state_dict()
        model.load_state_dict({key: seeded(rename(key), value.shape) if value.dim() else value for key, value in state.items()})
        with torch.no_grad():
            output = model.double().eval()(images_of(size))
        output = [float(f"{value:.8g}") for value in getattr(output, "logits", output).flatten().tolist()]
        results[name] = {"size": size, "output": output, "shapes": shapes_of({rename(key): state[key] for key in state})}
    return results


def meta_convnext(key):
    """The reverse of what timm does to the authors' files."""
    for old, new in [
        (r"^stem\.", "downsample_layers.0."),
        (r"^stages\.(\d)\.downsample", r"downsample_layers.\1"),
        (r"\.blocks\.", "."),
        (r"conv_dw", "dwconv"),
        (r"mlp\.fc", "pwconv"),
        (r"^head\.norm", "norm"),
        (r"^head\.fc", "head"),
    ]:
        key = re.sub(old, new, key)
    return key


class MakesFolder:
    """Python's own reader would call this."""

    def __reduce__(self):
        return os.mkdir, ("obeyed",)


def formats():
    base = torch.arange(24.0).reshape(2, 3, 4) / 8 - 1
    tensors = {
        "whole": base,
        "shared": base[1],
        "permuted": base.permute(2, 0, 1),
        "stepped": base[:, ::2, 1::2],
        "expanded": base[0, 0].expand(3, 4),
        "scalar": base[1, 2, 3],
        "empty": torch.zeros(0, 3),
        "half": base.half().transpose(0, 2),
        "bfloat": base.bfloat16()[1, 1:],
        "double": base.double(),
        "counter": torch.tensor(7),
        "parameter": torch.nn.Parameter(base + 1),
    }
    others = {"call": MakesFolder(), "array": np.arange(3), "set": {1, 2}, "big": -(2**70), "bytes": b"\xff", "é": 0.5}
    content = {"tensors": tensors, "list": [None, (base[0],)], "others": others, "flags": torch.ones(2, dtype=torch.bool)}
    for protocol in [2, pickle.HIGHEST_PROTOCOL]:
        write(f"zip-{protocol}.pt", content, pickle_protocol=protocol)
        write(f"older-{protocol}.pt", content, pickle_protocol=protocol, **OLDER)

    # A file past 4 GiB has its sizes and offsets in 64 bits, as zipfile writes any once its limit is lowered.
    zipfile.ZIP64_LIMIT = 0
    source = zipfile.ZipFile(io.BytesIO(gzip.decompress((FOLDER / "zip-2.pt.gz").read_bytes())))
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as wide:
        for name in source.namelist():
            wide.writestr(zipfile.ZipInfo(name), source.read(name))
    write_bytes("zip-wide.pt", buffer.getvalue())
    named = {**under("tensors.", tensors), "list.1.0": base[0]}
    return {name: {"shape": list(value.shape), "values": value.flatten().tolist()} for name, value in named.items()}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    FOLDER.mkdir(exist_ok=True)
    families()
    gated_and_rotary()
    results = {"vits": expected, "refused": refused(), "cnns": cnns(), "tensors": formats()}
    write_bytes("expected.json", json.dumps(results, separators=(",", ":")).encode())
