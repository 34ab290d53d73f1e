import type { Browser } from 'playwright-core';

export const NO_CHROMIUM: string;
export const PLAIN_HOST: string;
export function findChromium(): string | undefined;
export function launchChromium(): Promise<Browser>;
