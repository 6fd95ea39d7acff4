const PING_MS = 15_000;
const LONGEST_WAIT_MS = 4000;

/** Keep a socket open, and hand on every numbered event after `after` exactly once, in order. */
export function follow(conversation, after, { onEvent, onTitle, onConnection }) {
  let socket;
  let failures = 0;
  let heard = true;

  function open() {
    const scheme = location.protocol === "https:" ? "wss" : "ws";
    const query = new URLSearchParams({ after, page: document.documentElement.lang });
    socket = new WebSocket(`${scheme}://${location.host}/ws/conversations/${conversation}/?${query}`);
    heard = true;
    socket.onopen = () => {
      failures = 0;
      onConnection(true);
    };
    socket.onmessage = ({ data }) => {
      heard = true;
      const event = JSON.parse(data);
      if (event.type === "title") onTitle(event.data.title);
      if (event.seq > after) {
        after = event.seq;
        onEvent(event);
      }
    };
    socket.onclose = reopen;
  }

  function reopen() {
    socket.onopen = socket.onmessage = socket.onclose = null;
    socket.close();
    if (failures > 0) onConnection(false);
    setTimeout(open, Math.min(250 * 2 ** failures++, LONGEST_WAIT_MS));
  }

  // A connection that dies in a tunnel or a sleeping laptop never says so.
  setInterval(() => {
    if (socket.readyState !== WebSocket.OPEN) return;
    if (!heard) return reopen();
    heard = false;
    socket.send(JSON.stringify({ type: "ping" }));
  }, PING_MS);

  open();
}
