#include "cli/commands/commands.h"
#include "cli/peers/peers.h"
#include "cli/system/console.h"
#include "cli/system/process.h"

static int dispatch(const request *asked) {
    static int (*const commands[COMMANDS])(const request *) = {
        [COMMAND_SOLVE] = command_solve, [COMMAND_SPMV] = command_spmv, [COMMAND_COMPARE] = command_compare,
        [COMMAND_INFO] = command_info,   [COMMAND_GEN] = command_gen,
    };
    if (asked->help) {
        if (peers_rank() == 0)
            print_help(stdout, asked);
        return process_finish(EXIT_DONE);
    }
    if (asked->version) {
        if (peers_rank() == 0)
            printf("cgsolve %s\n", cgsolve_version());
        return process_finish(EXIT_DONE);
    }
    console_set_quiet(asked->quiet);
    int status = peers_agree(peers_rank() == 0 ? request_check_paths(asked) : EXIT_DONE);
    return status ? status : commands[asked->command](asked);
}

int main(int argc, char **argv) {
    process_start();
    setvbuf(stderr, NULL, _IOLBF, 0); /* text is escaped a character at a time */
    peers_start();
    request asked;
    int status = peers_agree(request_parse(&asked, argv + (argc > 0)));
    status = peers_finish(status ? status : dispatch(&asked));
    peers_stop();
    return status;
}
