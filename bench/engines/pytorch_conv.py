"""PyTorch's convolutions and ResNet-18, channels last, which is the layout that cuDNN's tensor cores want."""

import torch
import torch.nn.functional as F
from pytorch_common import DEVICE, SgdStep

# Their places among the results of convolution_backward.
GRADIENTS = {"input gradient": 0, "weight gradient": 1}


def channels_last(tensor):
    return tensor.contiguous(memory_format=torch.channels_last) if tensor.dim() == 4 else tensor


class Convolution:
    def __init__(self, spec, variant):
        def operand(name):
            values = spec[name]["values"].view(spec[name]["shape"])
            return values.to(DEVICE, variant.half if variant.mixed else torch.float32)

        self.x, self.dy = (operand(name).permute(0, 3, 1, 2) for name in ["x", "dy"])
        self.weight = channels_last(operand("weight"))
        self.sliding = [spec["stride"]] * 2, spec["padding"], [1, 1]
        self.groups = spec["channels"] if spec.get("depthwise") else 1
        self.gradient = GRADIENTS.get(spec["pass"])

    def run(self):
        if self.gradient is None:
            self.output = F.conv2d(self.x, self.weight, None, *self.sliding, self.groups)
        else:
            wanted = [index == self.gradient for index in range(3)]
            settings = None, *self.sliding, False, [0, 0], self.groups, wanted
            self.output = torch.ops.aten.convolution_backward(self.dy, self.x, self.weight, *settings)[self.gradient]

    def result(self):
        return self.output if self.gradient == GRADIENTS["weight gradient"] else self.output.permute(0, 2, 3, 1)


def cross_entropy(weights, pixels, labels):
    def normalised(x, name, norm, stride=1):
        filters = weights[f"{name}.weight"]
        x = F.conv2d(x, filters, stride=stride, padding=filters.shape[-1] // 2)
        parts = (weights[f"{norm}.{part}"] for part in ["running_mean", "running_var", "weight", "bias"])
        return F.batch_norm(x, *parts, training=True)

    x = channels_last(pixels[..., :3].permute(0, 3, 1, 2) * (2 / 255) - 1)
    x = F.max_pool2d(normalised(x, "conv1", "bn1", 2).relu_(), 3, 2, 1)
    for block in (f"layer{stage}.{index}" for stage in range(1, 5) for index in range(2)):
        shrinks = f"{block}.downsample.0.weight" in weights
        branch = normalised(x, f"{block}.conv1", f"{block}.bn1", 2 if shrinks else 1).relu_()
        branch = normalised(branch, f"{block}.conv2", f"{block}.bn2")
        shortcut = normalised(x, f"{block}.downsample.0", f"{block}.downsample.1", 2) if shrinks else x
        x = branch.add_(shortcut).relu_()
    return F.cross_entropy(F.linear(x.mean((2, 3)), weights["fc.weight"], weights["fc.bias"]), labels)


class ResnetStep(SgdStep):
    def __init__(self, spec, variant):
        super().__init__(spec, variant, spec["imageSize"], cross_entropy, layout=channels_last)
