/* Watches every JVM in sight, as they come and go. */
#pragma once

#include "cli/io/signal_queue.h"
#include "cli/options/options.h"
#include "push/pusher.h"

/* `end_ns` is on the monotonic clock, or UINT64_MAX. Gives the exit status. */
int watch_all(const struct options *options, struct pusher *pusher,
              const struct signal_queue *signals, uint64_t end_ns);
