const latest = { bytes: new Uint8Array(0) as Uint8Array, view: new DataView(new ArrayBuffer(0)) as DataView };

/** For reading several bytes at once. A view is costly to make, so the last one is kept. */
export function viewOf(bytes: Uint8Array): DataView {
  if (bytes !== latest.bytes) {
    latest.bytes = bytes;
    latest.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }
  return latest.view;
}
