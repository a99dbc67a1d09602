// Starts MicroPython's WebAssembly build, which lies in the folder named by the first argument.
import { join } from "node:path";
import { pathToFileURL } from "node:url";

const build = process.argv[2];
const { loadMicroPython } = await import(pathToFileURL(join(build, "micropython.mjs")));

export async function startInterpreter(onOutput) {
  const python = await loadMicroPython({ url: join(build, "micropython-ulab.wasm"), pystack: 16 * 1024 });
  for (const descriptor of [1, 2]) {
    python.FS.getStream(descriptor).stream_ops = {
      write(stream, heap, offset, length) {
        onOutput(Buffer.from(heap.subarray(offset, offset + length)));
        return length;
      },
    };
  }
  return python;
}
