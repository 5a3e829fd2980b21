import {createRequire} from 'node:module';

// scripts/lint installs the linters outside the project, and only `require` heeds NODE_PATH.
const js = createRequire(import.meta.url)('@eslint/js');

export default [js.configs.recommended, {
  rules: {
    'no-undef': 'off', // tsc checks that, and knows the browser's names
    'eqeqeq': 'error',
    'max-len': ['error', {code: 110}],
    'no-eval': 'error',
    'no-shadow': 'error',
    'no-var': 'error',
    'prefer-const': 'error',
    'no-restricted-properties': ['error', ...['innerHTML', 'outerHTML', 'insertAdjacentHTML'].map(
      (property) => ({property, message: 'Names from the target must stay text.'}))],
    // html.c joins the modules by dropping each line that starts with "import".
    'no-restricted-syntax': ['error', {
      selector: 'ImportDefaultSpecifier, ImportNamespaceSpecifier, ExportDefaultDeclaration',
      message: 'The modules become one, so names must be imported as they are.',
    }],
  },
}];
