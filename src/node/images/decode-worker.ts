// What each of the pool's threads does with a file.
import { Tinypool, type Transferable } from "tinypool";
import type { ImageRequest } from "../../data/images/prepare.js";
import { prepareAhead } from "./prepare-ahead.js";

export default async function answer(request: ImageRequest): Promise<unknown> {
  const answers = await prepareAhead(request);
  // Views are this thread's own to give away. A picture at its full size may be memory that libvips lent.
  const views = request.views
    ? (answers ?? []).flatMap((each) => ("pictures" in each ? each.pictures : []))
    : [];
  const moved = {
    [Tinypool.valueSymbol]: answers,
    [Tinypool.transferableSymbol]: views.map(({ pixels }) => pixels.buffer),
  };
  return Tinypool.move(moved as unknown as Transferable);
}
