import { serve } from "../remote";
import { runJob } from "./job";

serve(runJob);
