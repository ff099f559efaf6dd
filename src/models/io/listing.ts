// The tensors in a file of weights. Its first bytes tell the format, since endings such as .bin and .tar do not.
import { InputError } from "../../errors.js";
import type { FileTensors, OpenFile } from "./open-file.js";
import { isPyTorchFile, listPyTorchFile } from "./pytorch/file.js";
import { listSafetensors } from "./safetensors.js";

/** The endings that weights are published under. They serve only to pick files out of a folder. */
export const WEIGHTS_ENDING: RegExp = /\.(safetensors|pth|pt|bin|ckpt|torch|pth\.tar)$/i;

const MISTAKES: [RegExp, string][] = [
  [/^$/, "is empty. Download it again"],
  [/^version https:\/\/git-lfs/, 'is only a pointer to the weights. Run "git lfs pull" in its folder'],
  [
    /^\s*<(!doctype|html)/i,
    "is a web page, as a sign-in or a download's warning gives. Download it in a browser",
  ],
  [
    /^[^]{257}ustar/,
    "is a tar file: an archive, or PyTorch's format of early 2017. Unpack it, or use a later copy of the weights",
  ],
  [/^.HDF/, "holds Keras's weights. Use the model's PyTorch weights"],
];

export async function listTensors(file: OpenFile): Promise<FileTensors> {
  const firstBytes = await file.read(0, Math.min(file.size, 512));
  if (isPyTorchFile(firstBytes)) return listPyTorchFile(file, firstBytes);
  const text = String.fromCharCode(...firstBytes);
  const mistake = MISTAKES.find(([start]) => start.test(text));
  if (mistake) throw new InputError(`${file.name} ${mistake[1]}.`);
  // A safetensors file has a header of JSON, after a length whose upper four bytes are 0.
  if (text.slice(4, 9) !== "\0\0\0\0{") {
    throw new InputError(
      `${file.name} is not a file of weights that torch.save or safetensors wrote. Pass one of those, or a model's or a run's folder.`,
    );
  }
  const { tensors, metadata } = await listSafetensors(file);
  if ("lumengrad" in metadata)
    throw new InputError(`${file.name} is a run's checkpoint, which only resumes it. Pass the run's folder.`);
  return tensors;
}
