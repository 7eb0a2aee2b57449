// Sends each HTTP connection of a Node.js process to the proxy. Node's own clients ignore HTTPS_PROXY.
"use strict";
const { subscribe } = require("node:diagnostics_channel");
const fs = require("node:fs");
const http = require("node:http");
const https = require("node:https");
const net = require("node:net");
const tls = require("node:tls");

const HEAD = /^POST \/([^ ?]*)[^]*?\nhost: *([^\r\n]*)/i;

function watch(settings) {
  const paths = new RegExp(`^(?:${settings.paths})/?$`);
  const hosts = new RegExp(`^(?:${settings.hosts})$`);
  const connectPlainly = net.connect;
  const connectSecurely = tls.connect;
  // Both `fetch` and an agent connect at once after saying so.
  let isForHttp = false;

  const hostOf = (options) => options.host || options.hostname || "localhost";

  function isDiverted(options) {
    const [host, port] = [hostOf(options), Number(options.port)];
    const wanted = isForHttp || hosts.test(host);
    isForHttp = false;
    const isDirect = settings.direct.some((entry) => [`.${host}`, `.${host}:${port}`].some((place) => place.endsWith(`.${entry}`)));
    return wanted && port && !options.socket && !isDirect && !(host === "127.0.0.1" && port === settings.port);
  }

  function toProxy(options) {
    const host = net.isIPv6(hostOf(options)) ? `[${hostOf(options)}]` : hostOf(options);
    const socket = connectPlainly({ host: "127.0.0.1", port: settings.port, noDelay: true });
    socket.write(`DIVERT ${host}:${options.port} HTTP/1.1\r\nProxy-Authorization: ${settings.login}\r\n\r\n`);
    return socket;
  }

  // The proxy does not open a connection to a server whose certificate it cannot check.
  function refuseUnseenCalls(socket) {
    const write = socket.write;
    socket.write = function (data, ...more) {
      const head = HEAD.exec(Buffer.from(data.slice(0, 8192)).toString("latin1"));
      if (head && paths.test(head[1])) {
        const check = () => {
          if (socket.getPeerCertificate().issuer?.O === settings.authority) return;
          fs.appendFileSync(settings.report, `https://${head[2]}/${head[1]}\n`);
          socket.destroy(new Error(`teamgap would not see this call to ${head[2]}`));
        };
        if (socket.secureConnecting) socket.prependOnceListener("secureConnect", check);
        else check();
      }
      return write.call(this, data, ...more);
    };
    return socket;
  }

  net.connect = net.createConnection = function (options, ...more) {
    if (typeof options !== "object" || !isDiverted(options)) return connectPlainly(options, ...more);
    return toProxy(options);
  };
  tls.connect = function (options, ...more) {
    if (typeof options !== "object" || !isDiverted(options)) return connectSecurely(options, ...more);
    const trust = options.ca ? { ca: [options.ca, settings.certificate].flat() } : {};
    // A resumed session shows no certificate, by which to tell who answers.
    const diverted = { ...options, ...trust, session: undefined, socket: toProxy(options) };
    return refuseUnseenCalls(connectSecurely(diverted, ...more));
  };

  subscribe("undici:client:beforeConnect", () => (isForHttp = true));
  const connectAsAgent = https.Agent.prototype.createConnection;
  https.Agent.prototype.createConnection = function (...given) {
    isForHttp = true;
    return connectAsAgent.apply(this, given);
  };
  http.Agent.prototype.createConnection = function (...given) {
    isForHttp = true;
    return net.connect(...given);
  };

  for (const [name, [ours, theirs]] of Object.entries(settings.addresses)) {
    if (process.env[name] !== ours) continue;
    if (theirs === null) delete process.env[name];
    else process.env[name] = theirs;
  }
}

if (process.env.TEAMGAP_WATCH) watch(JSON.parse(process.env.TEAMGAP_WATCH));
