// Loaded before the referee is. Loading its libraries would grow V8's space for new objects to 128 MB, for good.
import { keepHeapSmall } from "island-escrow/settings";

keepHeapSmall();
