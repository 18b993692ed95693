// The parts of a run's page that its tests look at.

import type { Page } from '@playwright/test';
import type { Glassbox } from './harness';

export const tab = (page: Page, name: string) => page.getByRole('tab', { name });
export const rows = (page: Page) => page.getByRole('listbox').getByRole('option');
export const chosenRow = (page: Page) => rows(page).and(page.locator('[aria-selected=true]'));
export const details = (page: Page) => page.getByRole('region', { name: 'Details' });

export async function open(page: Page, glassbox: Glassbox) {
  const printed = await glassbox.serve(['open', '--no-browser']);
  await page.goto(/^http:\S+/m.exec(printed)![0]);
}
