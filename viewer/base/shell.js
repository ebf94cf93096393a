// What every page does: follow the theme, and say so if it cannot open.
import { byId } from './dom.js';

/** @param {boolean} isDark */
function setTheme(isDark) {
  document.documentElement.dataset.theme = isDark ? 'dark' : 'light';
  dispatchEvent(new Event('themechange'));
}

export function toggleTheme() {
  setTheme(document.documentElement.dataset.theme !== 'dark');
}

/** @param {() => Promise<void>} show fills in the page's `main` */
export async function openPage(show) {
  const prefersDark = matchMedia('(prefers-color-scheme: dark)');
  setTheme(prefersDark.matches);
  prefersDark.addEventListener('change', () => setTheme(prefersDark.matches));
  byId('theme').addEventListener('click', toggleTheme);

  const status = byId('status');
  status.textContent = 'Opening…';
  try {
    if (!('DecompressionStream' in window)) throw new Error('this browser is too old');
    await show();
    status.remove();
  } catch (error) {
    byId('page').hidden = true;
    status.textContent = `The page cannot be opened: ${error}. It needs a browser of 2023 or `
      + 'later, and the file as lagmap wrote it.';
    throw error;
  }
}
