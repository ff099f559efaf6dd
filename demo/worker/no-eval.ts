// The page's security policy forbids compiling code from text, which zod would otherwise try.
import { z } from "zod";

z.config({ jitless: true });
