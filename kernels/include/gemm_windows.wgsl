// Where the GEMM finds a convolution's operands, so that no matrix of windows is ever stored.
//
// Images [images, height, width, channels] are read as a matrix with a row for each place of a window on
// a grid, and a column for each channel of each of its taps.

// A window's top left pixel, or a tap's distance from it, with the index of its quad.
struct Place {
  y: i32,
  x: i32,
  index: i32,
}

// The (column, row, image) of a window on the grid.
fn on_grid(row: u32) -> vec3u {
  let line = row / params.grid_width;
  let image = line / params.grid_height;
  return vec3u(row - line * params.grid_width, line - image * params.grid_height, image);
}

// The (column, row, quad of channels) of a quad in a window. Products stand in for two divisions, and
// are exact for any window under 2²² quads.
fn in_window(quad: u32) -> vec3u {
  let tap = u32((f32(quad) + 0.5) * params.per_pixel_quads);
  let y = u32((f32(tap) + 0.5) * params.per_taps_across);
  return vec3u(tap - y * params.taps_across, y, quad - tap * params.pixel_quads);
}

fn window_at(row: u32) -> Place {
  let at = vec3i(on_grid(row));
  let y = params.top + at.y * params.stride_y;
  let x = params.left + at.x * params.stride_x;
  return Place(y, x, ((at.z * params.image_height + y) * params.image_width + x) * i32(params.pixel_quads));
}

fn tap_at(quad: u32) -> Place {
  let at = vec3i(in_window(quad));
  return Place(at.y, at.x, (at.y * params.image_width + at.x) * i32(params.pixel_quads) + at.z);
}

// False in the padding.
fn in_image(window: Place, tap: Place) -> bool {
  let inside = (u32(window.y + tap.y) < u32(params.image_height)) & (u32(window.x + tap.x) < u32(params.image_width));
  return inside | !has(PADDED);
}

// The next row's window, without the divisions.
fn next_window(window: Place) -> Place {
  let pixel = i32(params.pixel_quads);
  let last = vec2i(params.left, params.top) + (vec2i(vec2u(params.grid_width, params.grid_height)) - 1) * vec2i(params.stride_x, params.stride_y);
  let line_ends = window.x == last.x;
  let image_ends = line_ends & (window.y == last.y);
  let to_next_line = (params.stride_y * params.image_width + params.left - last.x) * pixel;
  let to_next_image = ((params.image_height + params.top - last.y) * params.image_width + params.left - last.x) * pixel;
  return Place(
    select(select(window.y, window.y + params.stride_y, line_ends), params.top, image_ends),
    select(window.x + params.stride_x, params.left, line_ends),
    window.index + select(select(params.stride_x * pixel, to_next_line, line_ends), to_next_image, image_ends),
  );
}

fn window_address(window: Place, quad: u32, inside: bool) -> Address {
  let tap = tap_at(quad);
  return Address(u32(window.index + tap.index), inside & in_image(window, tap));
}

// For an input gradient, filters [count, height, width, channels] are read with a row for each filter at
// each of the window's taps.
fn filter_address(row: u32, quad: u32, inside: bool) -> Address {
  let at = in_window(row / 4u);
  let number = 4u * at.z + row % 4u;
  let tap = params.first_tap - at.y * params.tap_down - at.x * params.tap_across;
  return Address((number * params.filter_taps + tap) * params.b_quads + quad, inside & (number < params.filter_count));
}

// With a stride, each product of an input gradient fills every few pixels.
fn scattered_pixel(row: u32) -> u32 {
  return params.c_first + dot(on_grid(row), vec3u(params.c_across, params.c_down, params.c_image));
}
