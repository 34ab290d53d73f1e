import * as z from 'zod';
import { recall, remember } from '../parts/storage.js';

export const THEMES = ['system', 'light', 'dark'] as const;
export const Theme = z.enum(THEMES).catch('system');
export type Theme = z.infer<typeof Theme>;

const KEY = 'theme';

export function chosenTheme(): Theme {
  return Theme.parse(recall('localStorage', KEY));
}

export function applyTheme(theme: Theme): void {
  document.documentElement.dataset.theme = theme;
  remember('localStorage', KEY, theme === 'system' ? '' : theme);
}
