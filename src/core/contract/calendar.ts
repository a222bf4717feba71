import { z } from 'zod';
import { scalar, settings } from './values.ts';

const LEAP_YEAR = '2000-';

const holiday = scalar('a date such as 2024-03-29, or 12-25 for every year', (text) => {
  const date = text.length === 5 ? LEAP_YEAR + text : text;
  const ms = /^\d{4}-\d\d-\d\d$/.test(date) ? Date.parse(date) : Number.NaN;
  return !Number.isNaN(ms) && new Date(ms).toISOString().startsWith(date) ? text : undefined;
});

const days = z.int().min(0).max(14);

export const calendarSettings = settings({
  holidays: z
    .array(holiday)
    .default([])
    .describe('Dates such as 2024-03-29, or 12-25 for every year, on which traffic may be anything.'),
  monthEnd: days
    .default(0)
    .describe("How many of each month's last days may be busier. They get a baseline of their own."),
  monthStart: days.default(0).describe("How many of the next month's first days belong with them."),
});
