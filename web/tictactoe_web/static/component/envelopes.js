// The framing of a Connect stream: a byte of flags, a length in four bytes, and a message in JSON.

const HEAD_BYTES = 5;
const END_FLAG = 2;

/** @param {object} message */
export function seal(message) {
  const body = new TextEncoder().encode(JSON.stringify(message));
  const envelope = new Uint8Array(HEAD_BYTES + body.length);
  new DataView(envelope.buffer).setUint32(1, body.length);
  envelope.set(body, HEAD_BYTES);
  return envelope;
}

/**
 * @param {ReadableStream<Uint8Array>} body
 * @returns {AsyncGenerator<{ isEnd: boolean, message: any }>}
 */
export async function* unseal(body) {
  const reader = body.getReader();
  let bytes = new Uint8Array();
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const rest = bytes;
    bytes = new Uint8Array(rest.length + chunk.value.length);
    bytes.set(rest);
    bytes.set(chunk.value, rest.length);
    while (bytes.length >= HEAD_BYTES) {
      const end = HEAD_BYTES + new DataView(bytes.buffer, bytes.byteOffset).getUint32(1);
      if (bytes.length < end) break;
      const message = JSON.parse(new TextDecoder().decode(bytes.subarray(HEAD_BYTES, end)));
      yield { isEnd: Boolean(bytes[0] & END_FLAG), message };
      bytes = bytes.subarray(end);
    }
  }
}
