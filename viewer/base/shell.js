// What every page does: follow the theme, show warnings, and say so if it cannot open.
import { appendSome, byId, element } from './dom.js';
/** @import { Child } from './dom.js' */

const FIRST_NOTICES = 3;

/** @param {boolean} isDark */
function setTheme(isDark) {
  document.documentElement.dataset.theme = isDark ? 'dark' : 'light';
  dispatchEvent(new Event('themechange'));
}

export function toggleTheme() {
  setTheme(document.documentElement.dataset.theme !== 'dark');
}

/**
 * @param {string} kind
 * @param {string} text
 * @param {Child} [action]
 */
export function notice(kind, text, action) {
  return element('p', {}, element('b', {}, `${kind}: `), text, ' ', action);
}

/** @param {HTMLElement[]} notices */
export function showNotices(notices) {
  appendSome(byId('banner'), notices, FIRST_NOTICES, (line) => line).hidden = !notices.length;
}

/** @param {() => Promise<void>} show fills in the page */
export async function openPage(show) {
  const prefersDark = matchMedia('(prefers-color-scheme: dark)');
  setTheme(prefersDark.matches);
  prefersDark.addEventListener('change', () => setTheme(prefersDark.matches));
  byId('theme').addEventListener('click', toggleTheme);

  const status = byId('status');
  status.textContent = 'Opening…';
  try {
    await show();
    status.remove();
  } catch (error) {
    byId('page').hidden = true;
    status.textContent = `The page cannot be opened: ${error}. It needs a browser of 2023 or `
      + 'later, and the file as lagmap wrote it.';
    throw error;
  }
}
