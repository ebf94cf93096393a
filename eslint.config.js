import js from '@eslint/js';
import style from '@stylistic/eslint-plugin-js';
import globals from 'globals';

/** What scripts/join-modules could not follow, and what would turn a name into markup. */
const FORBIDDEN = {
  'ExportDefaultDeclaration, ExportAllDeclaration, ExportNamedDeclaration[declaration=null]':
    'Put `export` in front of the declaration.',
  'ImportDefaultSpecifier, ImportNamespaceSpecifier, ImportExpression': 'Import names in braces.',
  'TemplateElement[value.raw=/\\n/]': 'Keep a string on one line.',
  'Literal[raw=/<\\Wscript|<!--/i], TemplateElement[value.raw=/<\\Wscript|<!--/i]':
    'This would end the script that holds it.',
  'MemberExpression[property.name=/HTML/]': 'Make elements with base/dom.js.',
};

export default [
  { ignores: ['build/'] },
  js.configs.recommended,
  {
    plugins: { style },
    rules: {
      'eqeqeq': 'error',
      'no-shadow': 'error',
      'no-unused-vars': ['error', { argsIgnorePattern: '^_' }],
      'no-var': 'error',
      'prefer-const': 'error',
      'style/arrow-parens': 'error',
      'style/comma-dangle': ['error', { arrays: 'always-multiline', objects: 'always-multiline' }],
      'style/eol-last': 'error',
      'style/indent': ['error', 2, { SwitchCase: 1 }],
      'style/max-len': ['error', 100],
      'style/no-trailing-spaces': 'error',
      'style/object-curly-spacing': ['error', 'always'],
      'style/quotes': ['error', 'single', { avoidEscape: true }],
      'style/semi': 'error',
    },
  },
  {
    files: ['viewer/**/*.js'],
    languageOptions: { ecmaVersion: 2022, globals: globals.browser },
    rules: {
      'no-eval': 'error',
      'no-restricted-syntax': ['error',
        ...Object.entries(FORBIDDEN).map(([selector, message]) => ({ selector, message }))],
      'style/object-curly-newline': ['error', { ImportDeclaration: 'never' }],
    },
  },
  { ignores: ['viewer/**'], languageOptions: { globals: globals.node } },
];
