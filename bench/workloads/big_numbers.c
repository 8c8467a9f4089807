/* Spends nearly all its time in GMP's assembly, which has no unwind information. */
#include <gmp.h>
#include <stdlib.h>

int main(void)
{
    mpz_t factorial, root, other, result;
    mpz_inits(factorial, root, other, result, NULL);
    mpz_fac_ui(factorial, 200000);
    mpz_sqrt(root, factorial);
    mpz_tdiv_q(result, factorial, root);
    free(mpz_get_str(NULL, 10, factorial));
    mpz_fib_ui(other, 500000);
    mpz_gcd(result, other, root);
    mpz_ui_pow_ui(other, 3, 1000);
    mpz_nextprime(other, other);
    mpz_powm(result, factorial, root, other);
    mpz_clears(factorial, root, other, result, NULL);
    return 0;
}
