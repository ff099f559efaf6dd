// Bag b is the rows from offsets[b] up to offsets[b + 1]. Rows from the last offset on are in no bag.

fn offset_at(index: u32) -> u32 { return offsets[index / 4u][index % 4u]; }

fn size_of(bag: u32) -> u32 { return offset_at(bag + 1u) - offset_at(bag); }

// The bag that holds a row, by bisection, or params.bags if none does.
fn bag_of(item: u32) -> u32 {
  if item < offset_at(0u) { return params.bags; }
  var low = 0u;
  var high = params.bags;
  while low < high {
    let middle = (low + high) / 2u;
    if item < offset_at(middle + 1u) { high = middle; } else { low = middle + 1u; }
  }
  return low;
}
