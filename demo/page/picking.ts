import type { PickedFile } from "../worker/picked-files.js";
import { byId } from "./dom.js";

export function onPick(target: string | HTMLInputElement, receive: (files: PickedFile[]) => void): void {
  const input = typeof target === "string" ? byId<HTMLInputElement>(target) : target;
  input.onchange = () => {
    const files = Array.from(input.files!, (blob) => ({ path: blob.webkitRelativePath || blob.name, blob }));
    // Choosing the same folder again, once it is mended, must count as a change.
    input.value = "";
    if (files.length > 0) receive(files);
  };
}

/** Takes what is dropped on `target`, and lights up `zone` meanwhile. */
export function onDrop(
  target: HTMLElement,
  zone: HTMLElement,
  receive: (files: Promise<PickedFile[]>) => void,
): void {
  target.ondragover = () => zone.classList.add("armed");
  target.ondragleave = () => zone.classList.remove("armed");
  target.ondrop = ({ dataTransfer }) => {
    zone.classList.remove("armed");
    const items = [...dataTransfer!.items].filter(({ kind }) => kind === "file");
    receive(Promise.all(items.map(filesOfItem)).then((found) => found.flat()));
  };
  // A drop that misses would otherwise replace the page with the file.
  window.ondragover = window.ondrop = (event) => event.preventDefault();
}

async function filesOfItem(item: DataTransferItem): Promise<PickedFile[]> {
  const [entry, blob] = [item.webkitGetAsEntry(), item.getAsFile()!];
  return entry?.isDirectory ? filesBelow(entry) : [{ path: blob.name, blob }];
}

async function filesBelow(entry: FileSystemEntry): Promise<PickedFile[]> {
  if (entry.isFile) {
    const blob = await new Promise<File>((...settle) => (entry as FileSystemFileEntry).file(...settle));
    return [{ path: entry.fullPath.slice(1), blob }];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const found: PickedFile[][] = [];
  // A folder is listed a part at a time.
  for (;;) {
    const part = await new Promise<FileSystemEntry[]>((...settle) => reader.readEntries(...settle));
    if (part.length === 0) return found.flat();
    found.push(...(await Promise.all(part.map(filesBelow))));
  }
}
