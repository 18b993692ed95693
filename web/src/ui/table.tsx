import { ChevronLeft, ChevronRight } from 'lucide-preact';
import type { ComponentChildren } from 'preact';
import { useEffect } from 'preact/hooks';
import type { List } from '../lib/api';
import { formatCount } from '../lib/format';
import { hrefWith, navigate, setParams } from '../lib/router';
import { Button } from './button';
import { common } from './strings';
import './table.css';

export interface Column<T> {
  header: ComponentChildren;
  cell: (row: T) => ComponentChildren;
  /** `main` takes the spare width, `end` aligns to the right, and `wide-only` is hidden on a phone. */
  class?: string;
}

interface TableProps<T> {
  label: string;
  columns: Column<T>[];
  rows: T[];
  rowKey: (row: T, index: number) => string;
}

/** A link of the class `row-link` in a cell makes its whole row clickable. */
export function Table<T>({ label, columns, rows, rowKey }: TableProps<T>) {
  return (
    <table class="table" aria-label={label}>
      <thead>
        <tr>
          {columns.map((column, index) => (
            <th key={index} class={column.class} scope="col">
              {column.header}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row, position) => (
          <tr key={rowKey(row, position)}>
            {columns.map((column, index) => (
              <td key={index} class={column.class}>
                {column.cell(row)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

/** Turns a list's pages through the address's `page` parameter, which `paging` reads. */
export function Pager({ list: { total, limit, offset, hasMore } }: { list: List<unknown> }) {
  const [page, last] = [Math.floor(offset / limit) + 1, Math.max(Math.ceil(total / limit), 1)];
  useEffect(() => {
    if (page > last) setParams({ page: last > 1 && last });
  }, [page, last]);
  if (last === 1 || page > last) return null;

  function turnTo(number: number) {
    navigate(hrefWith({ page: number > 1 && number }));
    scrollTo(0, 0);
  }

  const range = hasMore ? common.rangeOfMore : common.range;
  return (
    <nav class="pager row" aria-label={common.pages}>
      <span class="grow muted small numeric">
        {range(formatCount(offset + 1), formatCount(Math.min(offset + limit, total)), formatCount(total))}
      </span>
      <Button small icon={ChevronLeft} label={common.previous} disabled={page === 1} onClick={() => turnTo(page - 1)} />
      <Button small icon={ChevronRight} label={common.next} disabled={page === last} onClick={() => turnTo(page + 1)} />
    </nav>
  );
}
