#!/usr/bin/env node
// The command in a checkout, where Node runs the source. The package has a build of the same file.
import "../src/cli/start.js";
