import { serve } from "../remote";
import { transpile } from "./transpile";

serve(transpile);
