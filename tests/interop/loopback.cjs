// server-everything listens on every interface, and has no setting for that.
const { Server } = require("node:net");
const listen = Server.prototype.listen;
Server.prototype.listen = function (_port, ready) {
  this.once("listening", () => console.log(`port ${this.address().port}`));
  return listen.call(this, 0, "127.0.0.1", ready);
};
