declare module "@cornerstonejs/codec-openjpeg/decode" {
  const load: import("../../src/data/images/cornerstone.js").LibraryLoader;
  export default load;
}
