export default { test: { include: ['tests/js/*.test.js'], diff: { expand: true } } };
