"""PyTorch's side of the benchmarks. It answers the calls of lib/remote.js on stdin and stdout."""

import base64
import json
import sys
import time

import torch
import torch.nn.functional as F
from pytorch_common import BACKEND, DEVICE, SgdStep, Variant
from pytorch_conv import Convolution, ResnetStep


class Attention:
    def __init__(self, spec, variant):
        images, tokens, heads = spec["images"], spec["tokens"], spec["heads"]
        dtype = variant.half if variant.mixed else torch.float32

        def split_heads(values, parts):
            packed = values.view(images, tokens, parts, heads, -1).to(DEVICE, dtype)
            return [part.transpose(1, 2).contiguous() for part in packed.unbind(2)]

        self.backward = spec["backward"]
        self.qkv = [part.requires_grad_(self.backward) for part in split_heads(spec["qkv"], 3)]
        self.output_gradient = split_heads(spec["outputGradient"], 1)
        self.attend = variant.prepare(lambda *qkv: F.scaled_dot_product_attention(*qkv))

    def run(self):
        self.output = self.attend(*self.qkv)
        if self.backward:
            self.gradients = torch.autograd.grad(self.output, self.qkv, self.output_gradient)

    def result(self):
        result = {"output": self.output.transpose(1, 2)}
        if self.backward:
            result["gradient"] = torch.stack([part.transpose(1, 2) for part in self.gradients], 2)
        return result


def four_losses(weights, pixels, labels, architecture):
    width, heads = architecture["width"], architecture["heads"]
    images = len(pixels)

    def layer(name):
        return weights[f"{name}.weight"], weights[f"{name}.bias"]

    def norm(x, name):
        return F.layer_norm(x, [width], *layer(name), architecture["normEpsilon"])

    def cosine_distance(both):
        return 1 - F.cosine_similarity(*both.chunk(2)).mean()

    x = pixels[..., :3].permute(0, 3, 1, 2) * (2 / 255) - 1
    x = F.conv2d(x, *layer("patch_embed.proj"), stride=architecture["patchSize"]).flatten(2).mT
    x = torch.cat([weights["cls_token"].expand(images, -1, -1), x], 1) + weights["pos_embed"]
    for index in range(architecture["depth"]):
        block = f"blocks.{index}"
        packed = F.linear(norm(x, f"{block}.norm1"), *layer(f"{block}.attn.qkv"))
        attended = F.scaled_dot_product_attention(*packed.unflatten(2, (3, heads, -1)).permute(2, 0, 3, 1, 4))
        x = x + F.linear(attended.transpose(1, 2).flatten(2), *layer(f"{block}.attn.proj"))
        hidden = F.linear(norm(x, f"{block}.norm2"), *layer(f"{block}.mlp.fc1"))
        x = x + F.linear(F.gelu(hidden), *layer(f"{block}.mlp.fc2"))
    x = norm(x, "norm")

    query = F.linear(x[:, :1], *layer("sam.q")).unflatten(2, (heads, -1)).transpose(1, 2)
    keys = F.linear(x[:, 1:], *layer("sam.k")).unflatten(2, (heads, -1)).transpose(1, 2)
    maps = (query @ keys.mT * (width // heads) ** -0.5).softmax(-1).mean((1, 2))
    cross_entropies = [F.cross_entropy(logits, labels) for logits in F.linear(x[:, 0], *layer("head")).chunk(2)]
    return torch.stack([*cross_entropies, cosine_distance(x[:, 0]), 0.3 * cosine_distance(maps)])


class Step(SgdStep):
    def __init__(self, spec, variant):
        architecture = spec["architecture"]
        super().__init__(spec, variant, architecture["imageSize"], lambda *inputs: four_losses(*inputs, architecture))

    def run(self):
        return dict(zip(["image", "paired", "global", "local"], super().run()))


CASES = {"attention": Attention, "step": Step, "convolution": Convolution, "resnetStep": ResnetStep}


class Engine:
    def open(self, options):
        self.variant = Variant(options["variant"])
        self.cases = []
        return self.variant.describe()

    def prepare(self, kind, spec):
        self.cases.append(CASES[kind](spec, self.variant))
        return len(self.cases) - 1

    def run(self, index):
        start = time.perf_counter()
        value = self.cases[index].run()
        BACKEND.synchronize()
        return {"value": value, "ms": 1000 * (time.perf_counter() - start)}

    def result(self, index):
        return self.cases[index].result()

    def dispose(self, index):
        self.cases[index] = None


def decode(value):
    if value.get("type") == "Map":
        return dict(value["entries"])
    if "base64" not in value:
        return value
    dtype = {"Float32Array": torch.float32, "Uint8Array": torch.uint8}[value["type"]]
    # The copy is aligned as PyTorch's own tensors are.
    return torch.frombuffer(bytearray(base64.b64decode(value["base64"])), dtype=dtype).clone()


def encode(tensor):
    values = tensor.detach().float().cpu().numpy()
    return {"type": "Float32Array", "base64": base64.b64encode(values.tobytes()).decode()}


if __name__ == "__main__":
    answers, sys.stdout = sys.stdout, sys.stderr
    engine = Engine()
    for line in sys.stdin:
        call = json.loads(line, object_hook=decode)
        method, argument = call["method"], call["argument"]
        answer = engine.prepare(method, argument) if method in CASES else getattr(engine, method)(argument)
        print(json.dumps(answer, default=encode), file=answers, flush=True)
