/** Parquet files for the benchmark, written by DuckDB. */
import { execFileSync } from 'node:child_process';
import { parquetPython } from '../test/codecs/files/python.ts';

const CONVERT = `
import duckdb, sys
source, target, codec = sys.argv[1:]
read = duckdb.read_csv if source.endswith('.csv') else duckdb.read_json
read(source).write_parquet(target, compression=codec)`;

export const canWriteParquet = (): boolean => parquetPython() !== undefined;

/** From CSV or JSON Lines. */
export function toParquet(source: string, target: string, codec = 'snappy'): void {
  execFileSync(parquetPython() as string, ['-c', CONVERT, source, target, codec]);
}
