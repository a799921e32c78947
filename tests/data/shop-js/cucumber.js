export default {
  paths: ["specs/**/*.feature"],
  import: ["test/steps/**/*.js"],
};
