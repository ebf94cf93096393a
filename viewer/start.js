// The one script that a page holds as text. It unpacks the page's program and starts it, which the
// content security policy allows by that program's hash.
import { readText } from './base/parts.js';

readText('program').then((text) => {
  const script = document.createElement('script');
  script.type = 'module';
  script.textContent = text;
  document.body.append(script);
}, (error) => {
  document.getElementById('status')?.replaceChildren(`The page cannot be opened: ${error}. It `
    + 'needs a browser of 2023 or later, and the file as lagmap wrote it.');
});
