// The bundler puts this in place of the Node modules that geotiff and OpenJPEG name, and never use in a browser.
export default {};
