// How files get into the page and out of it.
import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import type { PickedFile } from "../../worker/picked-files.js";
import { useAttempt } from "./hooks.js";
import { Notice } from "./parts.js";

interface PickProps {
  id: string;
  folder?: boolean;
  accept?: string;
  multiple?: boolean;
  primary?: boolean;
  off?: boolean;
  onPick(this: void, files: PickedFile[]): void;
  children: ComponentChildren;
}

export function PickButton({ folder, primary, off, onPick, children, ...attributes }: PickProps): VNode {
  const take = (input: HTMLInputElement): void => {
    const files = Array.from(input.files!, (blob) => ({ path: blob.webkitRelativePath || blob.name, blob }));
    // Choosing the same folder again, once it is mended, must count as a change.
    input.value = "";
    if (files.length > 0) onPick(files);
  };
  return (
    <label class={primary ? "button primary" : "button"}>
      {children}
      <input
        type="file"
        {...attributes}
        {...(folder && { webkitdirectory: true })}
        disabled={off}
        onChange={({ currentTarget }) => take(currentTarget)}
      />
    </label>
  );
}

interface DropProps {
  id: string;
  class: string;
  off?: boolean;
  onDrop(this: void, files: PickedFile[]): unknown;
  children: ComponentChildren;
}

/** Takes the files and folders that are dropped on it, and lights up while they are held above it. */
export function DropArea({ id, class: className, off, onDrop, children }: DropProps): VNode {
  const [isArmed, setArmed] = useState(false);
  const [error, attempt] = useAttempt();
  const take = async ({ dataTransfer }: DragEvent): Promise<void> => {
    setArmed(false);
    if (off) return;
    const items = [...dataTransfer!.items].filter(({ kind }) => kind === "file");
    const files = (await Promise.all(items.map(filesOfItem))).flat();
    if (files.length > 0) await onDrop(files);
  };
  return (
    <div
      id={id}
      class={isArmed ? `${className} armed` : className}
      onDragOver={() => setArmed(!off)}
      onDragLeave={() => setArmed(false)}
      onDrop={attempt(take)}
    >
      {children}
      <Notice text={error} />
    </div>
  );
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

export function download(name: string, content: Blob): void {
  const href = URL.createObjectURL(content);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  // The browser may first ask where to save it.
  setTimeout(() => URL.revokeObjectURL(href), 600_000);
}
