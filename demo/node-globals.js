// The bundler puts this in place of Node's global, which the PNG and BMP decoders expect.
export { Buffer } from "buffer/";
