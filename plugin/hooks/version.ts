// Apart from the protocol's types, because Claude Code parses each file that it loads at every start.
export const VERSION = "0.2.0";
