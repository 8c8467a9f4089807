/* The table of built-in prototypes. built_in.h explains the letters. What a function writes to is a plain pointer, so
 * that it is not read before the call. */
#include "base/numbers.h"
#include "rewrite/prototypes/built_in.h"

/* clang-format off */
const struct signature signatures[] = {
    /* Strings and memory. */
    {"z(s)", "strlen"}, {"z(sz)", "strnlen"}, {"z(ss)", "strspn strcspn"},
    {"i(ss)", "strcmp strcasecmp strcoll strverscmp"}, {"i(ssz)", "strncmp strncasecmp"},
    {"i(ssp)", "strcoll_l strcasecmp_l"}, {"i(ssx)", "fnmatch"},
    {"s(ps)", "strcpy"}, {"p(ps)", "stpcpy"}, {"s(psz)", "__strcpy_chk"}, {"p(psz)", "strncpy stpncpy __stpcpy_chk"},
    {"p(pszz)", "__strncpy_chk __stpncpy_chk"}, {"z(psz)", "strlcpy strlcat strxfrm"},
    {"s(ss)", "strcat strstr strcasestr strpbrk strtok"}, {"s(ssz)", "strncat __strcat_chk"},
    {"s(sszz)", "__strncat_chk"}, {"s(ssp)", "strtok_r"}, {"s(ps)", "strsep"},
    {"s(sc)", "strchr strrchr strchrnul index rindex"}, {"s!(s)", "strdup __strdup"}, {"s!(sz)", "strndup __strndup"},
    {"s(s)", "basename dirname __xpg_basename"}, {"s(i)", "strerror strsignal gai_strerror"},
    {"i(ipz)", "__xpg_strerror_r"}, {"s(ipz)", "strerror_r"},
    {"p(ppz)", "memcpy memmove mempcpy __mempcpy"}, {"p(ppzz)", "__memcpy_chk __memmove_chk __mempcpy_chk"},
    {"p(piz)", "memset"}, {"p(pizz)", "__memset_chk"}, {"i(ppz)", "memcmp bcmp"}, {"p(pcz)", "memchr memrchr"},
    {"p(pc)", "rawmemchr"}, {"p(pzpz)", "memmem"}, {"p(ppcz)", "memccpy"}, {"v(ppz)", "bcopy"},
    {"v(pz)", "bzero explicit_bzero"}, {"v(pzz)", "__explicit_bzero_chk"},
    {"i(c)", "isalnum isalpha isblank iscntrl isdigit isgraph islower isprint ispunct isspace isupper isxdigit"},
    {"c(c)", "tolower toupper"},
    {"p()", "__ctype_b_loc __ctype_tolower_loc __ctype_toupper_loc __errno_location __h_errno_location localeconv"},

    /* Numbers, sorting and searching. */
    {"i(s)", "atoi"}, {"l(s)", "atol atoll"}, {"d(s)", "atof"}, {"d(sp)", "strtod"}, {"f(sp)", "strtof"},
    {"?(sp)", "strtold"},
    {"l(spi)", "strtol strtoll strtoimax __isoc23_strtol __isoc23_strtoll __isoc23_strtoimax"},
    {"z(spi)", "strtoul strtoull strtoumax __isoc23_strtoul __isoc23_strtoull __isoc23_strtoumax"},
    {"i(i)", "abs ffs"}, {"l(l)", "labs llabs"}, {"i()", "rand"}, {"i(p)", "rand_r"}, {"l()", "random lrand48"},
    {"d()", "drand48"}, {"v(u)", "srand srandom"}, {"v(l)", "srand48"}, {"l!(pzx)", "getrandom"},
    {"i!(pz)", "getentropy"},
    {"d(d)", "sin cos tan asin acos atan sinh cosh tanh exp exp2 expm1 log log2 log10 log1p sqrt cbrt floor ceil round "
             "trunc rint nearbyint fabs erf erfc lgamma tgamma"},
    {"f(f)", "sinf cosf tanf asinf acosf atanf tanhf expf exp2f logf log2f log10f sqrtf floorf ceilf roundf fabsf"},
    {"d(dd)", "pow atan2 fmod hypot fmin fmax"}, {"f(ff)", "powf atan2f fmodf hypotf fminf fmaxf"},
    {"d(di)", "ldexp"}, {"d(dp)", "frexp modf"}, {"v(dpp)", "sincos"}, {"l(d)", "lround llround lrint llrint"},
    {"d(ddd)", "fma"}, {"u()", "arc4random"}, {"u(u)", "arc4random_uniform"}, {"p(ppp)", "tsearch tfind"},
    {"v(pzzp)", "qsort"}, {"v(pzzpp)", "qsort_r"}, {"p(ppzzp)", "bsearch"},
    {"i(psx)", "regcomp"}, {"i(pszpx)", "regexec"}, {"v(p)", "regfree globfree globfree64"},
    {"i(sxpp)", "glob glob64"},

    /* The heap and mappings. */
    {"p!(z)", "malloc valloc"}, {"p!(zz)", "calloc aligned_alloc memalign"}, {"p~(pz)", "realloc"},
    {"p~(pzz)", "reallocarray"}, {"v(p)", "free _ZdlPv _ZdaPv"}, {"i(pzz)", "posix_memalign"},
    {"z(p)", "malloc_usable_size"}, {"i(z)", "malloc_trim"}, {"p(z)", "_Znwm _Znam"}, {"v(pz)", "_ZdlPvm _ZdaPvm"},
    {"p#(pzxxil)", "mmap mmap64"}, {"p#(pzzx.)", "mremap"}, {"p#(l)", "sbrk"}, {"i!(pz)", "munmap mlock munlock"},
    {"i!(pzx)", "mprotect msync"}, {"i!(pzi)", "madvise"}, {"i!(sx)", "memfd_create"}, {"i()", "getpagesize"},

    /* Streams. */
    {"p!(ss)", "fopen fopen64 popen"}, {"p!(is)", "fdopen"}, {"p!(ssp)", "freopen freopen64"},
    {"p!(pzs)", "fmemopen"}, {"p!(pp)", "open_memstream"}, {"p!()", "tmpfile tmpfile64"},
    {"i!(p)", "fclose pclose fflush fflush_unlocked fileno fileno_unlocked"},
    {"i(p)", "feof ferror feof_unlocked ferror_unlocked __freading __fwriting ftrylockfile"}, {"z(p)", "__fpending"},
    {"v(p)", "clearerr clearerr_unlocked rewind flockfile funlockfile setlinebuf __fpurge"},
    {"z(pzzp)", "fread fread_unlocked"}, {"z(pzzzp)", "__fread_chk __fread_unlocked_chk"},
    {"z(Bzzp)", "fwrite fwrite_unlocked"}, {"s~(pip)", "fgets fgets_unlocked"},
    {"s~(pzip)", "__fgets_chk __fgets_unlocked_chk"}, {"i!(s)", "puts"}, {"i!(sp)", "fputs fputs_unlocked"},
    {"i~(p)", "fgetc getc fgetc_unlocked getc_unlocked _IO_getc __uflow"}, {"i~()", "getchar getchar_unlocked"},
    {"i!(cp)", "fputc putc fputc_unlocked putc_unlocked _IO_putc"}, {"i(cp)", "ungetc"},
    {"i!(c)", "putchar putchar_unlocked"}, {"i~(pc)", "__overflow"},
    {"l~(ppp)", "getline"}, {"l~(ppcp)", "getdelim __getdelim"},
    {"i!(pli)", "fseek fseeko fseeko64"}, {"l!(p)", "ftell ftello ftello64"},
    {"i(ppiz)", "setvbuf"}, {"v(pp)", "setbuf"}, {"v(s)", "perror"},
    {"i!(F)", "printf"}, {"i!(pF)", "fprintf sprintf asprintf"}, {"i!(iF)", "dprintf __printf_chk"},
    {"i!(pzF)", "snprintf"}, {"i!(piF)", "__fprintf_chk __asprintf_chk"}, {"i!(iiF)", "__dprintf_chk"},
    {"i!(pizF)", "__sprintf_chk"}, {"i!(pzizF)", "__snprintf_chk"},
    {"i!(sp)", "vprintf"}, {"i!(psp)", "vfprintf vsprintf vasprintf"}, {"i!(isp)", "vdprintf __vprintf_chk"},
    {"i!(pzsp)", "vsnprintf"}, {"i!(pisp)", "__vfprintf_chk __vasprintf_chk"}, {"i!(pizsp)", "__vsprintf_chk"},
    {"i!(pzizsp)", "__vsnprintf_chk"},
    {"i~(s.)", "scanf __isoc99_scanf __isoc23_scanf"}, {"i~(ps.)", "fscanf __isoc99_fscanf __isoc23_fscanf"},
    {"i(ss.)", "sscanf __isoc99_sscanf __isoc23_sscanf"},
    {"v(iiF)", "error __syslog_chk"}, {"v(iF)", "err errx syslog"}, {"v(F)", "warn warnx"}, {"v(sxi)", "openlog"},
    {"v(iisuF)", "error_at_line"}, {"i(pi)", "__fsetlocking"}, {"i!(pp)", "fgetpos fgetpos64 fsetpos fsetpos64"},

    /* Descriptors. */
    {"i!(sim)", "open open64 shm_open"}, {"i!(isim)", "openat openat64"}, {"i!(si)", "__open_2 __open64_2"},
    {"i!(isi)", "__openat_2 __openat64_2"}, {"i!(so)", "creat creat64"},
    {"i!(i)", "close dup fsync fdatasync fchdir epoll_create epoll_create1 inotify_init1"}, {"i(i)", "isatty"},
    {"i!(ii)", "dup2 flock listen shutdown"}, {"i!(iii)", "dup3"}, {"i!(p)", "pipe"}, {"i!(pi)", "pipe2"},
    {"l!(ipz)", "read getdents64"}, {"l!(ipzz)", "__read_chk"}, {"l!(ibz)", "write"}, {"l!(ipzl)", "pread pread64"},
    {"l!(ipzlz)", "__pread_chk __pread64_chk"}, {"l!(ibzl)", "pwrite pwrite64"}, {"l!(ipi)", "readv writev"},
    {"l!(ipil)", "preadv pwritev preadv64 pwritev64"}, {"l!(ili)", "lseek lseek64"},
    {"l!(iipz)", "sendfile sendfile64"}, {"l!(ipipzx)", "copy_file_range splice"},
    {"i!(ii.)", "fcntl fcntl64"}, {"i!(ix.)", "ioctl"}, {"i!(il)", "ftruncate ftruncate64"},
    {"i!(iill)", "fallocate fallocate64"}, {"i(ill)", "posix_fallocate posix_fallocate64"},
    {"i(illi)", "posix_fadvise posix_fadvise64"},
    {"i!(pzi)", "poll"}, {"i!(pziz)", "__poll_chk"}, {"i!(pzpp)", "ppoll"}, {"i!(ipppp)", "select"},
    {"i!(ippppp)", "pselect"}, {"l(l)", "__fdelt_chk"}, {"i!(iiip)", "epoll_ctl"}, {"i!(ipii)", "epoll_wait"},
    {"i!(ipiip)", "epoll_pwait"}, {"i!(ui)", "eventfd"}, {"i!(isx)", "inotify_add_watch"},
    {"i!(ip)", "tcgetattr"}, {"i!(iip)", "tcsetattr"}, {"i!(i)", "tcgetpgrp"}, {"s!(i)", "ttyname"},
    {"i!()", "inotify_init"}, {"i!(ii)", "inotify_rm_watch tcsetpgrp tcflush timerfd_create"}, {"i!(i)", "syncfs"},
    {"i!(uux)", "close_range"}, {"i!(iil)", "lockf lockf64"}, {"i!(illx)", "sync_file_range"},
    {"i!(iipp)", "timerfd_settime"}, {"i(ipz)", "ttyname_r"},

    /* Files and folders. */
    {"i!(sp)", "stat stat64 lstat lstat64 statfs statfs64 statvfs statvfs64 utime utimes"},
    {"i!(ip)", "fstat fstat64 fstatfs fstatfs64 fstatvfs fstatvfs64 futimens"},
    {"i!(ispi)", "fstatat fstatat64 utimensat"}, {"i!(isixp)", "statx"},
    {"i!(isp)", "__xstat __xstat64 __lxstat __lxstat64"}, {"i!(iip)", "__fxstat __fxstat64"},
    {"i!(iispi)", "__fxstatat __fxstatat64"},
    {"i!(si)", "access eaccess euidaccess mkostemp mkostemp64"}, {"i!(isii)", "faccessat"},
    {"i!(s)", "unlink remove rmdir chdir chroot shm_unlink mkstemp mkstemp64"}, {"i!(isi)", "unlinkat"},
    {"i!(ss)", "rename link symlink"}, {"i!(isis)", "renameat"}, {"i!(isisi)", "renameat2 linkat"},
    {"i!(sis)", "symlinkat"}, {"i!(so)", "mkdir chmod mkfifo"}, {"i!(iso)", "mkdirat"}, {"i!(io)", "fchmod"},
    {"i!(isoi)", "fchmodat"}, {"i!(sii)", "chown lchown"}, {"i!(iii)", "fchown"}, {"i!(isiii)", "fchownat"},
    {"i!(sl)", "truncate truncate64"}, {"o(o)", "umask"}, {"l!(spz)", "readlink listxattr llistxattr"},
    {"l!(spzz)", "__readlink_chk"}, {"l!(ispz)", "readlinkat fgetxattr"}, {"l!(sspz)", "getxattr lgetxattr"},
    {"s!(pz)", "getcwd"}, {"s!(pzz)", "__getcwd_chk"}, {"s!(sp)", "realpath"}, {"s!(spz)", "__realpath_chk"},
    {"s!(s)", "canonicalize_file_name mkdtemp"}, {"l~(si)", "pathconf"},
    {"p!(s)", "opendir"}, {"p!(i)", "fdopendir"}, {"p~(p)", "readdir readdir64"}, {"i!(p)", "closedir dirfd"},
    {"v(p)", "rewinddir"}, {"i!(sppp)", "scandir scandir64"},
    {"i!(soz)", "mknod"}, {"i!(isoz)", "mknodat"}, {"i!(iso)", "mkfifoat"}, {"i!(so)", "lchmod"},
    {"i!(si)", "mkstemps mkstemps64 umount2"}, {"i!(s)", "umount"}, {"i!(ssszp)", "mount"}, {"i!(isp)", "futimesat"},
    {"i!(ssbzi)", "setxattr lsetxattr"}, {"i!(isbzi)", "fsetxattr"}, {"i!(ss)", "removexattr lremovexattr"},
    {"i!(is)", "fremovexattr"}, {"l!(ipz)", "flistxattr"}, {"l~(ii)", "fpathconf"}, {"s!()", "get_current_dir_name"},
    {"i!(spii)", "nftw nftw64"}, {"p!(ss)", "setmntent"}, {"i!(sp)", "lutimes"},

    /* Processes, signals, users and the environment. */
    {"i!()", "fork vfork setsid pause sched_yield sched_getcpu"}, {"i()", "getpid getppid gettid getpgrp"},
    {"u()", "getuid geteuid getgid getegid"}, {"i!(u)", "setuid seteuid setgid setegid"},
    {"i!(i)", "getpgid getsid raise"}, {"i!(ii)", "kill killpg setpgid daemon"},
    {"i!(spp)", "execve execvpe"}, {"i!(sp)", "execv execvp"}, {"i!(ss.)", "execl execlp execle"},
    {"i(pspppp)", "posix_spawn posix_spawnp"}, {"i!(s)", "system unsetenv putenv"},
    {"i!(p)", "wait uname sysinfo sigemptyset sigfillset sigsuspend"}, {"i!(ipi)", "waitpid"}, {"i!(ipip)", "wait4"},
    {"i!(iupi)", "waitid"}, {"v(i)", "exit _exit _Exit quick_exit"}, {"v()", "abort __stack_chk_fail tzset sync"},
    {"v(ssus)", "__assert_fail"}, {"i(p)", "atexit setjmp _setjmp"}, {"i(ppp)", "__cxa_atexit"},
    {"v(p)", "__cxa_finalize"}, {"i(pip)", "__libc_start_main"}, {"i(pi)", "__sigsetjmp sigsetjmp"},
    {"v(pi)", "longjmp _longjmp siglongjmp __longjmp_chk"},
    {"p#(ip)", "signal __sysv_signal"}, {"i!(ipp)", "sigaction sigprocmask setitimer"}, {"i!(pp)", "sigaltstack"},
    {"i!(pi)", "sigaddset sigdelset sigismember"}, {"u(u)", "alarm sleep"},
    {"s(s)", "getenv secure_getenv"}, {"i!(ssi)", "setenv"}, {"l~(i)", "sysconf"}, {"z(z)", "getauxval"},
    {"i!(ip)", "getrlimit getrlimit64 setrlimit setrlimit64 getrusage getgroups"}, {"i!(i.)", "prctl"},
    {"l!(l.)", "syscall"}, {"i!(izp)", "sched_getaffinity sched_setaffinity"}, {"i!(pz)", "gethostname"},
    {"p~(u)", "getpwuid getgrgid"}, {"p~(s)", "getpwnam getgrnam"}, {"i(uppzp)", "getpwuid_r getgrgid_r"},
    {"i(sppzp)", "getpwnam_r getgrnam_r"}, {"s!()", "getlogin"},
    {"i(ips)", "getopt"}, {"i(ipspp)", "getopt_long getopt_long_only"},
    {"p(si)", "dlopen"}, {"p(ps)", "dlsym"}, {"p(pss)", "dlvsym"}, {"i(p)", "dlclose"}, {"s()", "dlerror"},
    {"i(pp)", "dladdr dl_iterate_phdr"},
    {"i!(iu)", "getpriority"}, {"i!(iui)", "setpriority"}, {"i~(i)", "nice"}, {"i!(pip)", "wait3"},
    {"i!(uu)", "setreuid setregid"}, {"i!(uuu)", "setresuid setresgid"}, {"i!(ppp)", "getresuid getresgid"},
    {"i!(zp)", "setgroups"}, {"i!(su)", "initgroups"}, {"i(supp)", "getgrouplist"}, {"p~()", "getpwent getgrent"},
    {"v()", "setpwent endpwent setgrent endgrent closelog"}, {"i!(x)", "unshare"}, {"i!(ix)", "setns"},
    {"l~(iipp)", "ptrace"}, {"l!(p)", "times"}, {"i!(ipi)", "signalfd"},
    {"i()", "__libc_current_sigrtmin __libc_current_sigrtmax getdtablesize get_nprocs clearenv"},
    {"i(pp)", "sigwait"}, {"i!(ppp)", "sigtimedwait"}, {"i!(p)", "sigpending getcontext setcontext"},
    {"i!(pp)", "swapcontext"}, {"v(ppi.)", "makecontext"},
    {"i(p)", "posix_spawn_file_actions_init posix_spawn_file_actions_destroy posix_spawnattr_init "
             "posix_spawnattr_destroy"},
    {"i(pi)", "posix_spawn_file_actions_addclose backtrace"}, {"i(pii)", "posix_spawn_file_actions_adddup2"},
    {"i(pisio)", "posix_spawn_file_actions_addopen"}, {"p(lsi)", "dlmopen"},
    {"i!(izi)", "shmget"}, {"p#(ipi)", "shmat"}, {"i!(p)", "shmdt"}, {"i!(iip)", "shmctl msgctl"},

    /* The runtime of C++. */
    {"p(z)", "__cxa_allocate_exception"}, {"v(ppp)", "__cxa_throw"}, {"p(p)", "__cxa_begin_catch __tls_get_addr"},
    {"v()", "__cxa_end_catch __cxa_rethrow _ZSt9terminatev _ZSt17__throw_bad_allocv"}, {"i(p)", "__cxa_guard_acquire"},
    {"v(p)", "__cxa_free_exception __cxa_guard_release __cxa_guard_abort _Unwind_Resume"},
    {"p(pppl)", "__dynamic_cast"},
    {"v(s)", "_ZSt19__throw_logic_errorPKc _ZSt20__throw_length_errorPKc _ZSt20__throw_out_of_rangePKc "
             "_ZSt21__throw_runtime_errorPKc _ZSt24__throw_invalid_argumentPKc"},
    {"v(F)", "_ZSt24__throw_out_of_range_fmtPKcz"},

    /* Sockets. */
    {"i!(iii)", "socket"}, {"i!(iiip)", "socketpair"}, {"i!(ipu)", "bind connect"},
    {"i!(ipp)", "accept getsockname getpeername"}, {"i!(ippi)", "accept4"}, {"i!(iiipu)", "setsockopt"},
    {"i!(iiipp)", "getsockopt"}, {"l!(ibzi)", "send"}, {"l!(ibzipu)", "sendto"}, {"l!(ipzi)", "recv"},
    {"l!(ipzzi)", "__recv_chk"}, {"l!(ipzipp)", "recvfrom"}, {"l!(ipi)", "sendmsg recvmsg"},
    {"i(sspp)", "getaddrinfo"}, {"v(p)", "freeaddrinfo"}, {"i(pupupui)", "getnameinfo"}, {"p(s)", "gethostbyname"},
    {"i!(isp)", "inet_pton"}, {"s!(ippu)", "inet_ntop"}, {"x(s)", "inet_addr"}, {"u(u)", "htonl ntohl"},
    {"s(x)", "inet_ntoa"}, {"p(ss)", "getservbyname"}, {"p(s)", "getprotobyname"}, {"i!(p)", "getifaddrs"},

    /* Locales and wide characters. */
    {"s(is)", "setlocale"}, {"s(i)", "nl_langinfo"}, {"p!(xsp)", "newlocale"}, {"p(p)", "uselocale duplocale"},
    {"v(p)", "freelocale"}, {"s(s)", "gettext textdomain"},
    {"s(ss)", "dgettext bindtextdomain bind_textdomain_codeset"}, {"s(ssi)", "dcgettext"}, {"s(ssz)", "ngettext"},
    {"s(ssszi)", "dcngettext"}, {"z()", "__ctype_get_mb_cur_max"}, {"i(p)", "mbsinit"},
    {"l~(pbzp)", "mbrtowc mbrtoc32"}, {"i~(pbz)", "mbtowc"}, {"l!(psz)", "mbstowcs"}, {"l!(ppz)", "wcstombs"},
    {"l!(pup)", "wcrtomb"}, {"z(p)", "wcslen"}, {"i(pz)", "wcswidth"}, {"u(u)", "towlower towupper"},
    {"i(u)", "wcwidth iswprint iswcntrl iswspace iswalpha iswalnum iswupper iswlower wctob"},
    {"p#(ss)", "iconv_open"}, {"l!(ppppp)", "iconv"}, {"i!(p)", "iconv_close"},

    /* Time. */
    {"l(p)", "time"}, {"l~(p)", "mktime timegm"}, {"l()", "clock"}, {"d(ll)", "difftime"},
    {"i!(pp)", "gettimeofday nanosleep"}, {"i!(ip)", "clock_gettime clock_getres"}, {"i(iipp)", "clock_nanosleep"},
    {"i!(u)", "usleep"}, {"p!(p)", "localtime gmtime"}, {"p!(pp)", "localtime_r gmtime_r"},
    {"s!(p)", "ctime asctime"}, {"z(pzsp)", "strftime"}, {"s(ssp)", "strptime"},
    {"s!(pp)", "ctime_r asctime_r"}, {"i!(ipp)", "timer_create"}, {"i!(pipp)", "timer_settime"},
    {"i!(p)", "timer_delete"},

    /* Threads. These return the number of an error, and leave errno alone; semaphores set it. */
    {"i(pppp)", "pthread_create"}, {"p()", "pthread_self"}, {"v(p)", "pthread_exit"}, {"p(u)", "pthread_getspecific"},
    {"i(up)", "pthread_setspecific"}, {"i(u)", "pthread_key_delete"}, {"i(ps)", "pthread_setname_np"},
    {"i(p)", "pthread_detach pthread_cancel pthread_mutex_lock pthread_mutex_trylock pthread_mutex_unlock "
             "pthread_mutex_destroy pthread_mutexattr_init pthread_mutexattr_destroy pthread_cond_signal "
             "pthread_cond_broadcast pthread_cond_destroy pthread_condattr_init pthread_condattr_destroy "
             "pthread_rwlock_rdlock pthread_rwlock_wrlock pthread_rwlock_tryrdlock pthread_rwlock_trywrlock "
             "pthread_rwlock_unlock pthread_rwlock_destroy pthread_spin_lock pthread_spin_trylock pthread_spin_unlock "
             "pthread_spin_destroy pthread_barrier_wait pthread_barrier_destroy pthread_attr_init "
             "pthread_attr_destroy"},
    {"i(pp)", "pthread_join pthread_equal pthread_once pthread_key_create pthread_mutex_init pthread_mutex_timedlock "
              "pthread_cond_init pthread_cond_wait pthread_rwlock_init pthread_attr_getstacksize pthread_getattr_np"},
    {"i(pi)", "pthread_kill pthread_mutexattr_settype pthread_condattr_setclock pthread_spin_init "
              "pthread_attr_setdetachstate"},
    {"i(ppp)", "pthread_cond_timedwait pthread_atfork"}, {"i(ppip)", "pthread_cond_clockwait"},
    {"i(ppu)", "pthread_barrier_init"}, {"i(pz)", "pthread_attr_setstacksize"}, {"i(ipp)", "pthread_sigmask"},
    {"i(ip)", "pthread_setcancelstate pthread_setcanceltype"},
    {"i(pzp)", "pthread_setaffinity_np pthread_getaffinity_np"},
    {"i!(piu)", "sem_init"}, {"i!(p)", "sem_wait sem_trywait sem_post sem_destroy"}, {"i!(pp)", "sem_timedwait"},

    /* MPI's interface for C. */
    {"i(pp)", "MPI_Init MPI_Wait MPI_Get_processor_name MPI_Get_version"}, {"i(ppip)", "MPI_Init_thread"},
    {"i()", "MPI_Finalize"}, {"d()", "MPI_Wtime MPI_Wtick"}, {"i(hi)", "MPI_Abort"},
    {"i(p)", "MPI_Initialized MPI_Finalized MPI_Comm_free MPI_Type_commit MPI_Type_free MPI_Request_free MPI_Start "
             "MPI_Cancel MPI_Win_free MPI_Group_free MPI_File_close"},
    {"i(h)", "MPI_Barrier"},
    {"i(hp)", "MPI_Comm_rank MPI_Comm_size MPI_Comm_dup MPI_Comm_group MPI_Type_size MPI_Ibarrier"},
    {"i(hiip)", "MPI_Comm_split MPI_Cart_coords"}, {"i(hhp)", "MPI_Comm_create"},
    {"i(pihiih)", "MPI_Send MPI_Ssend MPI_Bsend MPI_Rsend"},
    {"i(pihiihp)", "MPI_Recv MPI_Isend MPI_Issend MPI_Irecv MPI_Send_init MPI_Recv_init"},
    {"i(pihiipihiihp)", "MPI_Sendrecv"}, {"i(pihiiiihp)", "MPI_Sendrecv_replace"},
    {"i(iihp)", "MPI_Probe"}, {"i(iihpp)", "MPI_Iprobe"}, {"i(php)", "MPI_Get_count"}, {"i(ppp)", "MPI_Test"},
    {"i(ipp)", "MPI_Waitall"}, {"i(ippp)", "MPI_Waitany MPI_Testall"},
    {"i(ipppp)", "MPI_Waitsome MPI_Testany MPI_Testsome"}, {"i(ip)", "MPI_Startall"},
    {"i(pihih)", "MPI_Bcast"}, {"i(pihihp)", "MPI_Ibcast"}, {"i(ppihhih)", "MPI_Reduce"},
    {"i(ppihhihp)", "MPI_Ireduce"}, {"i(ppihhh)", "MPI_Allreduce MPI_Scan MPI_Exscan"},
    {"i(ppihhhp)", "MPI_Iallreduce"}, {"i(ppphhh)", "MPI_Reduce_scatter"},
    {"i(pihpihih)", "MPI_Gather MPI_Scatter"}, {"i(pihppphih)", "MPI_Gatherv"}, {"i(ppphpihih)", "MPI_Scatterv"},
    {"i(pihpihh)", "MPI_Allgather MPI_Alltoall"}, {"i(pihppphh)", "MPI_Allgatherv"},
    {"i(ppphppphh)", "MPI_Alltoallv"}, {"i(ihp)", "MPI_Type_contiguous"}, {"i(iiihp)", "MPI_Type_vector"},
    {"i(hippip)", "MPI_Cart_create"}, {"i(hiipp)", "MPI_Cart_shift"}, {"i(iip)", "MPI_Dims_create"},
    {"i(plihhp)", "MPI_Win_create"}, {"i(ih)", "MPI_Win_fence MPI_Win_unlock MPI_Win_flush"},
    {"i(iiih)", "MPI_Win_lock"}, {"i(pihilihh)", "MPI_Put MPI_Get"}, {"i(hsihp)", "MPI_File_open"},
    {"i(ppihp)", "MPI_File_read MPI_File_write MPI_File_read_all MPI_File_write_all"},
    {"i(plpihp)", "MPI_File_read_at MPI_File_write_at MPI_File_read_at_all MPI_File_write_at_all"},
};
/* clang-format on */

const size_t signature_count = COUNT_OF(signatures);
