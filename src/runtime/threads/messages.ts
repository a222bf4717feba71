/** What passes between the checker and a scan thread. */
import type { Fetched, Position } from '../../bus/port.ts';
import type { Parcel } from '../../codecs/block-parcel.ts';
import type { ScanPlan } from '../../core/rows.ts';
import type { SchemaSource } from '../schemas/index.ts';
import type { PayloadSettings } from '../schemas/payload-settings.ts';
import type { Access } from '../secrets.ts';

/** The thread has connections of its own. */
export interface ThreadSetup {
  readonly settings: Omit<Access, 'locate' | 'resolvePath'>;
  /** Where the contract's paths start. */
  readonly home: string;
  readonly brokers: readonly string[] | undefined;
  readonly folder: string;
}

export interface Scan {
  /** The thread compiles a reader once for each. */
  readonly id: string;
  readonly source: SchemaSource & PayloadSettings;
  readonly plan: ScanPlan;
}

export interface Job {
  readonly scan: Scan;
  readonly position: Position;
  /** Records from this offset on are left out. */
  readonly stop: number;
  readonly maxBytes: number;
}

export interface Order extends Job {
  readonly number: number;
  /** For the columns. */
  readonly memory: SharedArrayBuffer;
}

export interface Delivery extends Omit<Fetched, 'batches'> {
  readonly parcels: readonly Parcel[];
  /** The order's, or a larger one. */
  readonly memory: SharedArrayBuffer;
}

/** With no delivery, something failed. The checker then does the job itself, and so meets the failure. */
export type Answer = 'ready' | { readonly number: number; readonly delivery?: Delivery };
